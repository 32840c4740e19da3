package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Parse reads a value as it is typed on a command line. A list is JSON, or items with commas between.
func (f Field) Parse(text string) (any, error) {
	text = strings.TrimSpace(text)
	switch {
	case f.Kind == reflect.Map || f.Kind == reflect.Slice && strings.HasPrefix(text, "["):
		standard, _, err := standardize([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("the value of %s is not valid JSON", f.Key)
		}
		return f.decode(gjson.ParseBytes(standard))
	case f.Kind == reflect.Slice:
		return f.list(splitItems(text))
	}
	return f.decode(gjson.Result{Type: gjson.String, Str: text})
}

// splitItems leaves a comma inside a rule's parentheses alone.
func splitItems(text string) (items []string) {
	start, depth := 0, 0
	for i, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case r == '\n' || r == ',' && depth == 0:
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// decode accepts what has only one meaning, such as "true" in quotes or one item for a list.
func (f Field) decode(value gjson.Result) (any, error) {
	text := strings.TrimSpace(value.String())
	if _, isNetwork := f.Get(&Settings{}).(Network); isNetwork {
		return parseNetwork(f.Key, text)
	}
	scalar := !value.IsArray() && !value.IsObject()
	switch f.Kind {
	case reflect.Bool:
		if on, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
			return on, nil
		}
		return nil, fmt.Errorf("%s must be true or false", f.Key)
	case reflect.Int:
		return wholeNumber(f.Key, text)
	case reflect.Float64:
		if amount, ok := ParseDollars(text); ok {
			return amount, nil
		}
		return nil, fmt.Errorf("%s must be an amount of US dollars, such as 2.50", f.Key)
	case reflect.Slice:
		var items []string
		for _, item := range value.Array() {
			if item.Type == gjson.JSON {
				return nil, fmt.Errorf("%s must be a list of strings", f.Key)
			}
			items = append(items, item.String())
		}
		return f.list(items)
	case reflect.Map:
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(value.Raw), &object) != nil {
			return nil, fmt.Errorf("%s must be a JSON object", f.Key)
		}
		return object, nil
	}
	if !scalar {
		return nil, fmt.Errorf("%s must be a string", f.Key)
	}
	if len(f.Choices) == 0 || text == "" {
		return f.clean(text), nil
	}
	if choice := strings.ToLower(text); slices.Contains(f.Choices, choice) {
		return choice, nil
	}
	return nil, fmt.Errorf("%s must be one of %s, not %q", f.Key, strings.Join(f.Choices, ", "), text)
}

// ParseDollars reads an amount such as 2.50 or $2.50. One too small to count is refused, since zero means no limit.
func ParseDollars(text string) (amount float64, ok bool) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	return amount, err == nil && (amount == 0 || amount >= 1e-9 && amount <= 1e9)
}

func wholeNumber(key, text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s must be a whole number, written without separators", key)
	}
	return n, nil
}

// list cleans a list's items and drops the empty ones.
func (f Field) list(items []string) (any, error) {
	cleaned := []string{}
	for _, item := range items {
		if item = f.clean(item); item != "" {
			cleaned = append(cleaned, item)
		}
	}
	isNoName := func(item string) bool { return strings.ContainsAny(item, "=$* ") }
	if f.Key == "sandbox.env" && slices.ContainsFunc(cleaned, isNoName) {
		// The item is not quoted, since it may be NAME=secret.
		return nil, fmt.Errorf("%s takes only the whole names of variables, such as GH_TOKEN", f.Key)
	}
	return cleaned, nil
}

func (f Field) clean(text string) string {
	if f.Secret {
		return CleanKey(text)
	}
	return strings.TrimSpace(text)
}

// CleanKey drops the quotes and spaces that come along when a key is pasted.
func CleanKey(key string) string {
	return strings.Trim(key, " \t\r\n\"'`\u2018\u2019\u201c\u201d\u00a0\u200b\ufeff")
}
