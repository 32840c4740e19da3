//go:build system && linux

package e2e

import "testing"

func TestSystemSecretsInVariablesAreWithheldFromAContainer(t *testing.T) {
	newContained(t).withholdsVariables(inBypass)
}
