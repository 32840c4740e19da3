// Package setup turns the settings into what they describe, and changes them.
//
// An endpoint and its keys are always taken as a pair: a key is sent only to the origin
// that it was saved or exported for, whichever file or flag chose the endpoint.
package setup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/model/endpoint"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/secret"
	"github.com/agent-code/agent-code/shared/protocol"
)

const apiKeysSetting = "openai_api_keys"

// Settings is the settings in force, with the secret store behind them.
type Settings struct {
	*config.Config
	// Warn tells the person of something that does not stop the work. If it has a code, the front end adds the remedy.
	Warn func(code protocol.Code, text string)
	// Saving, if set, wraps each change to the project's file, which must not cost it its trust.
	Saving func(ctx context.Context, save func() error) error
	// ToolNames, if set, lists the tools of skills and add-ons, against which a deny rule's name is checked.
	ToolNames func() []string

	// untrusted is the project's file while it is not trusted. Only its deny rules count.
	untrusted *config.File

	// here is set by OpenSkills.
	here *skillsHere
}

// Secrets is the store that the settings choose.
func (s *Settings) Secrets() secret.Store {
	return secret.Store{Place: s.SecretStore, Dir: s.Paths.Config}
}

// Field finds a setting by its key.
func Field(key string) (config.Field, error) {
	field, known := config.FindField(key)
	if !known {
		return field, fmt.Errorf("there is no setting %q; `agent-code config get` lists them", key)
	}
	return field, nil
}

// Show returns a setting's value with any secret that is written out masked.
func (s *Settings) Show(field config.Field) any {
	mask := func(value string) string {
		if !field.Secret || value == "" || secret.IsRef(value) {
			return value
		}
		return "(hidden)"
	}
	switch value := field.Get(&s.Settings).(type) {
	case string:
		return mask(value)
	case config.Network:
		return value.Value()
	case []string:
		masked := []string{}
		for _, item := range value {
			masked = append(masked, mask(item))
		}
		return masked
	case map[string]json.RawMessage:
		if !field.Secret && value != nil {
			return value
		}
		return append([]string{}, slices.Sorted(maps.Keys(value))...)
	default:
		return value
	}
}

// SetText parses, checks and saves a setting. What the person was never shown stays: the keys
// of other endpoints, and the entries of a map that text does not name.
func (s *Settings) SetText(ctx context.Context, field config.Field, text string) error {
	value, err := field.Parse(text)
	if err == nil {
		value = s.complete(field, value)
		err = s.check(field, value)
	}
	if err == nil && field.Key == denySetting {
		err = s.checkNames(value.([]string))
	}
	if err != nil {
		return err
	}
	before, _ := s.Target() // Without a target, nothing was left behind.
	switch {
	case field.Key == apiKeysSetting:
		err = s.setKeys(ctx, value.([]string))
	case field.Kind == reflect.Map:
		err = s.setEntries(ctx, field.Key, value.(map[string]json.RawMessage))
	default:
		err = s.Set(ctx, field.Key, value)
	}
	if err != nil {
		return err
	}
	s.warnOfSurprises(field.Key, before)
	return nil
}

// complete writes out a value whose meaning depends on where and when it is given.
func (s *Settings) complete(field config.Field, value any) any {
	switch field.Key {
	case "openai_base_url":
		preset, _ := endpoint.FindPreset(s.Provider) // Only some presets take anything but a URL.
		return preset.Address(value.(string))
	case caFileSetting:
		return s.pathFrom(s.Env.Abs("."), value.(string))
	}
	return value
}

// warnOfSurprises names what a change to the setting key means for the endpoint, where the person may not expect it.
func (s *Settings) warnOfSurprises(key string, before Target) {
	after, err := s.Target()
	switch {
	case key == "provider" && before.Preset.Name != after.Preset.Name:
		for _, kept := range [][2]string{{"openai_base_url", s.BaseURL}, {"openai_api", s.API}, {"openai_model", s.Model}} {
			if kept[1] != "" {
				s.Warn("", fmt.Sprintf("%s is still %s; change or unset it if that was for another provider",
					kept[0], kept[1]))
			}
		}
	case err != nil:
	case key == apiKeysSetting && before.BaseURL != "" && originOf(before.BaseURL) != originOf(after.BaseURL):
		s.Warn("", fmt.Sprintf("the key is saved for %s, and requests now go there, not to %s, which an environment variable chose\n"+
			"If it is for that one, set provider or openai_base_url, and save the key again.", originOf(after.BaseURL), originOf(before.BaseURL)))
	}
}

func (s *Settings) check(field config.Field, value any) (err error) {
	text, isText := value.(string)
	switch {
	case isText && text == "", field.Key == apiKeysSetting && len(value.([]string)) == 0:
		err = fmt.Errorf("the value is empty; `agent-code config unset %s` removes the setting", field.Key)
	case field.Key == hooksSetting:
		err = checkHooks(value.(map[string]json.RawMessage))
	case field.Key == pricesSetting:
		err = checkPrices(value.(map[string]json.RawMessage))
	case field.Key == profilesSetting:
		err = s.checkProfiles(value.(map[string]json.RawMessage))
	case field.Kind == reflect.Map:
		err = checkEntries(field.Key, value.(map[string]json.RawMessage))
	case field.Key == "provider":
		_, err = findPreset(text)
	case field.Key == caFileSetting:
		_, err = s.Env.Trusting(text)
	case field.Key == "registry":
		_, err = remote.ParseURL(text)
	case field.Key == "openai_base_url":
		_, err = endpoint.New(endpoint.Config{Env: s.Env, BaseURL: text})
	case field.Key == allowSetting:
		_, err = permission.ParseAllow(value.([]string)...)
	case field.Key == denySetting:
		_, err = permission.ParseDeny("", value.([]string)...)
	}
	return err
}

// Set saves a value in the file that supplies key; nil removes it.
func (s *Settings) Set(ctx context.Context, key string, value any) error {
	return s.Update(ctx, key, func(*config.Settings) any { return value })
}

// Update is Set for a value that depends on what the file holds at that moment.
func (s *Settings) Update(ctx context.Context, key string, change func(*config.Settings) any) error {
	return s.updateIn(ctx, s.Source(key), key, change)
}

func (s *Settings) updateIn(ctx context.Context, file *config.File, key string, change func(*config.Settings) any) error {
	save := func() error {
		var replaced []string
		err := s.Save(ctx, file, func(current *config.File) (map[string]any, error) {
			values := map[string]any{key: change(&current.Settings)}
			field, _ := config.FindField(key)
			replaced = slices.DeleteFunc(secretsIn(field, field.Get(&current.Settings)), func(old string) bool {
				return !secret.IsRef(old) || slices.Contains(secretsIn(field, values[key]), old)
			})
			return values, s.hideSecrets(ctx, current, values)
		})
		if err == nil && file == s.User {
			for _, ref := range replaced {
				_ = s.Secrets().Delete(ctx, secret.Ref(ref)) // Nothing refers to it any more.
			}
		}
		return err
	}
	if file == s.Project && s.Saving != nil {
		return s.Saving(ctx, save)
	}
	return save()
}

// HeldFixed reports whether a running agent keeps a setting as it was at its start, whatever a reload finds.
func HeldFixed(key string) bool {
	return strings.HasPrefix(key, "sandbox.") || key == "workspace" || key == "secret_store" || key == caFileSetting
}
