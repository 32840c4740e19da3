package config

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// Changing one setting in any file that can be read changes nothing else.
func FuzzReadFile(f *testing.F) {
	f.Add("\ufeff{\r\n\"Sandbox\": {\"KIND\": \"none\", \"later\": 1}, \"disabled_skills\": [\"a\"], \"unknown.key\": null}")
	f.Add(`{"sandbox.image": "old", "cloud_sync": true, "context_window": 8000, "mcp_servers": {"a": {"command": "b"}}}`)
	f.Add(`{"sandbox": null, "openai_api_keys": "one"}`)
	f.Add(`{"a": 1,}`)
	f.Add("// top\n{\"sandbox\": { // why\n\"image\": /* was */ \"old\", // last\n}} // end")
	path := filepath.Join(f.TempDir(), "agent_config.json")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := ReadFile(path)
		if err != nil {
			return
		}
		if err = file.put("sandbox.image", "new"); err == nil {
			err = file.save()
		}
		if err != nil {
			t.Fatal(err)
		}
		file.Settings.Sandbox.Image = "new"
		saved, err := ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Indenting changes the text of the values that are kept as JSON.
		for _, settings := range []*Settings{&file.Settings, &saved.Settings} {
			settings.MCPServers, settings.SkillSettings = nil, nil
		}
		if !reflect.DeepEqual(saved.Settings, file.Settings) || !reflect.DeepEqual(saved.Unknown, file.Unknown) {
			t.Errorf("it is saved as %s", saved.text)
		}
	})
}
