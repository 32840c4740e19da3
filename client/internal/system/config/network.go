package config

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Network is how much of the network a confined command can reach.
type Network string

// The values of sandbox.network, as they are typed.
const (
	NetworkFiltered Network = "filtered"
	NetworkOpen     Network = "true"
	NetworkOff      Network = "false"
)

// parseNetwork accepts "filtered" and whatever a setting that is true or false accepts.
func parseNetwork(key, text string) (Network, error) {
	lower := strings.ToLower(text)
	if Network(lower) == NetworkFiltered {
		return NetworkFiltered, nil
	}
	open, err := strconv.ParseBool(lower)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s must be filtered, true or false, not %q", key, text)
	case open:
		return NetworkOpen, nil
	}
	return NetworkOff, nil
}

// Value is n as a settings file has it: true and false are booleans.
func (n Network) Value() any {
	switch n {
	case NetworkOpen:
		return true
	case NetworkOff:
		return false
	}
	return string(n)
}

// MarshalJSON implements json.Marshaler.
func (n Network) MarshalJSON() ([]byte, error) { return json.Marshal(n.Value()) }
