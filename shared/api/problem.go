package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Code is the stable name of a problem. Programs act on it and show Detail to people.
type Code string

// The codes that a registry answers with.
const (
	CodeInvalidRequest   Code = "invalid_request"
	CodeInvalidStatement Code = "invalid_statement"
	CodeInvalidBundle    Code = "invalid_bundle"
	CodeUnauthenticated  Code = "unauthenticated"
	CodeClockSkew        Code = "clock_skew"
	CodeTokenExpired     Code = "token_expired"
	CodeWrongSecret      Code = "wrong_secret"
	CodeForbidden        Code = "forbidden"
	CodeSignupClosed     Code = "signup_closed"
	CodeInviteNeeded     Code = "invite_needed"
	CodeSuspended        Code = "suspended"
	CodeGone             Code = "gone"
	CodeNotFound         Code = "not_found"
	CodeNicknameTaken    Code = "nickname_taken"
	CodeStaleStatement   Code = "stale_statement"
	CodeVersionUsed      Code = "version_used"
	CodeTooLarge         Code = "too_large"
	CodeTooManyAttempts  Code = "too_many_attempts"
	CodeRateLimited      Code = "rate_limited"
	CodeUnknownCursor    Code = "unknown_cursor"
	CodeOverQuota        Code = "over_quota"
	CodeInternal         Code = "internal"
	CodeUnavailable      Code = "unavailable"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case CodeInvalidRequest:
		return http.StatusBadRequest
	case CodeInvalidStatement, CodeInvalidBundle:
		return http.StatusUnprocessableEntity
	case CodeUnauthenticated, CodeClockSkew, CodeTokenExpired, CodeWrongSecret:
		return http.StatusUnauthorized
	case CodeForbidden, CodeSignupClosed, CodeInviteNeeded, CodeSuspended, CodeOverQuota:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeNicknameTaken, CodeStaleStatement, CodeVersionUsed, CodeUnknownCursor:
		return http.StatusConflict
	case CodeGone:
		return http.StatusGone
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeTooManyAttempts, CodeRateLimited:
		return http.StatusTooManyRequests
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Problem is an error response in the form of RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// RetryAfter is in seconds, and is sent as the Retry-After header too.
	RetryAfter int `json:"retry_after,omitempty"`
	// RequestID finds the request in the registry's log.
	RequestID string `json:"request_id,omitempty"`
}

// Problemf makes a problem whose detail is for people to read.
func Problemf(code Code, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(code.Status()), Status: code.Status(), Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// HasCode reports whether err is, or wraps, a problem with that code.
func HasCode(err error, code Code) bool {
	problem, ok := errors.AsType[*Problem](err)
	return ok && problem.Code == code
}
