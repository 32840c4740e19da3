package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 1 << 20
	// maxBrackets bounds the nesting, since the parser recurses and has no limit of its own.
	maxBrackets = 100_000
)

// ReadJSON decodes a file that a person wrote, which holds one object. It may have comments and
// trailing commas. Its errors name the line.
func ReadJSON(path string, into any) error {
	written, err := readText(path)
	if err != nil {
		return err
	}
	text, err := standardObject(path, written)
	if err != nil {
		return err
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, into)); ok {
		return errorAt(path, written, int(wrong.Offset)-1, fmt.Errorf("%s cannot be this %s", wrong.Field, wrong.Value))
	}
	return nil
}

// ReadText returns a settings file's text, without a byte order mark.
func ReadText(path string) ([]byte, error) { return ReadTextUpTo(path, maxFileSize) }

// ReadTextUpTo is ReadText for a file that may be larger than settings are.
func ReadTextUpTo(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, fmt.Errorf("%s is not a settings file of at most %d MiB", path, limit>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// readText takes a file that is empty, or only comments, for an empty object.
func readText(path string) ([]byte, error) {
	data, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return []byte("{}"), nil
	}
	if comments := endLine(data); hujson.Extra(comments).IsValid() {
		return append(comments, "{}"...), nil
	}
	return data, nil
}

// endLine returns a copy of text that ends in a line break, which a comment on its last line needs.
func endLine(text []byte) []byte {
	return slices.Concat(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))
}

// standardObject is standardize for a file, which must hold one object.
func standardObject(path string, written []byte) ([]byte, error) {
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, written); err != nil {
		return nil, errorAt(path, written, valid, errors.New("this is not UTF-8; save the file in that encoding"))
	}
	text, offset, err := standardize(written)
	if err != nil {
		return nil, errorAt(path, written, offset, fmt.Errorf("this is not valid JSON: %w", err))
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(text, &object) != nil || object == nil {
		return nil, errorAt(path, written, 0, errors.New("the settings must be one JSON object"))
	}
	return text, nil
}

// standardize puts spaces in place of comments and trailing commas, so that all else keeps its
// offset. With an error it returns the offset of the fault.
func standardize(written []byte) (text []byte, offset int, err error) {
	if bytes.Count(written, []byte("["))+bytes.Count(written, []byte("{")) > maxBrackets {
		return nil, 0, errors.New("it has too many brackets")
	}
	text, err = hujson.Standardize(endLine(written))
	if err != nil {
		offset, err = locate(written, err)
	}
	return text, offset, err
}

// locate turns the parser's error into an offset in written and a reason.
func locate(written []byte, fault error) (offset int, reason error) {
	line, column := 1, 1
	_, _ = fmt.Sscanf(fault.Error(), "hujson: line %d, column %d:", &line, &column) // Else it is the start.
	for _, before := range bytes.SplitAfterN(endLine(written), []byte("\n"), line)[:line-1] {
		offset += len(before)
	}
	offset = min(offset+column-1, len(bytes.TrimRight(written, whitespace)))
	reason = cmp.Or(errors.Unwrap(fault), fault)
	if !strings.HasPrefix(reason.Error(), "invalid literal") {
		return offset, reason
	}
	// That reason quotes the whole value, which may be a key. The standard parser names one character.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(written[offset:], new(any))); ok {
		return offset + int(syntax.Offset) - 1, syntax
	}
	return offset, errors.New("invalid value")
}

func errorAt(path string, text []byte, offset int, err error) error {
	before := text[:min(max(offset, 0), len(text))]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("%s, line %d, column %d: %w\nCorrect the file; it has not been changed.", path, line, column, err)
}
