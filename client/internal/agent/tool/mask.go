package tool

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/shared/scan"
)

// Masked returns the result with its private keys and well-known tokens masked. Whatever hands a
// result to a model calls it. A tool that cuts its text must also mask it first, since a part of a
// secret is not recognised.
func (r Result) Masked() Result {
	if !r.Verbatim {
		r.Text = scan.Mask(r.Text)
	}
	return r
}

// CheckMarkers refuses a call that would pass a marker on as if it were the secret that it stands for.
// A call that only reads, such as a search for the marker, is let through.
func CheckMarkers(arguments json.RawMessage, action Action) error {
	acts := slices.ContainsFunc(action.Needs, func(need Need) bool { return need.Access != Read })
	if !acts || action.ChecksMarkers {
		return nil
	}
	if marker := firstMarker(gjson.ParseBytes(arguments)); marker != "" {
		return fmt.Errorf("the call was not run: %s stands for a secret that was hidden from you, "+
			"and is not its value. Take the value from where it is kept without printing it, or ask the person", marker)
	}
	return nil
}

// firstMarker looks at decoded strings, since JSON may escape any character.
func firstMarker(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return append(scan.Markers(value.Str), "")[0]
	}
	for _, member := range value.ForEach {
		if marker := firstMarker(member); marker != "" {
			return marker
		}
	}
	return ""
}
