package config_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

func TestTheNetworkIsFilteredOpenOrOff(t *testing.T) {
	for written, want := range map[string]config.Network{
		`null`: config.NetworkFiltered, `"filtered"`: config.NetworkFiltered, `" Filtered"`: config.NetworkFiltered,
		`true`: config.NetworkOpen, `"TRUE"`: config.NetworkOpen, `1`: config.NetworkOpen,
		`false`: config.NetworkOff, `"False"`: config.NetworkOff,
	} {
		if got := load(t, folderWith(t, `{"sandbox": {"network": `+written+`}}`)).Sandbox.Network; got != want {
			t.Errorf("%s gives %q", written, got)
		}
	}
	for _, written := range []string{`"some"`, `""`, `[true]`} {
		_, err := config.Load(folderWith(t, `{"sandbox": {"network": `+written+`}}`), environ.Current())
		if !strings.Contains(fmt.Sprint(err), "sandbox.network must be filtered, true or false") {
			t.Errorf("%s gives %v", written, err)
		}
	}
}

func TestAProjectAndAnOverrideSetTheNetwork(t *testing.T) {
	c := load(t, folderWith(t, `{"sandbox": {"network": true}}`))
	c.AddProject(load(t, folderWith(t, `{"sandbox": {"network": "filtered"}}`)).User)
	if c.Sandbox.Network != config.NetworkFiltered {
		t.Errorf("the project gives %q", c.Sandbox.Network)
	}
	check(t, c.Override("sandbox.network", "False"))
	if c.Sandbox.Network != config.NetworkOff {
		t.Errorf("the override gives %q", c.Sandbox.Network)
	}
}

func TestAnOpenOrClosedNetworkIsSavedAsABoolean(t *testing.T) {
	field, _ := config.FindField("sandbox.network")
	for typed, want := range map[string]string{"True": `true`, "false": `false`, "FILTERED": `"filtered"`} {
		c := load(t, folderWith(t, ""))
		value, err := field.Parse(typed)
		check(t, err)
		save(t, c, map[string]any{field.Key: value})
		text, err := os.ReadFile(c.User.Path)
		check(t, err)
		if !strings.Contains(string(text), `"network": `+want) {
			t.Errorf("%s is saved as %s", typed, text)
		}
	}
}
