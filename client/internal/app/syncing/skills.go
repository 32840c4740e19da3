package syncing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/cloudsync"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote/account"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/skill"
)

// followSkills mirrors the globally installed registry skills, each as a library.Pin.
func (s *Syncer) followSkills(ctx context.Context, outcome *Outcome) error {
	stores := map[string]*manage.Store{"": {Registry: s.session.Registry, Library: s.library, Settings: s.Settings.Config}}
	defer func() {
		for key, store := range stores {
			if key != "" {
				store.Registry.Close()
			}
		}
	}()
	return s.engine.Follow(ctx, cloudsync.Mirror{
		Prefix: "skill/",
		Read:   s.installedSkills,
		Write: func(ctx context.Context, key, value string) error {
			keep := func(why string) error {
				outcome.Kept = append(outcome.Kept, fmt.Sprintf("the skill %s does not follow your other machines: %s", key, why))
				return cloudsync.ErrKept
			}
			if why := s.obstacle(key); why != "" {
				return keep(why)
			}
			done, err := s.followSkill(ctx, stores, key, value)
			if withdrawn, ok := errors.AsType[*manage.WithdrawnError](err); ok {
				return keep(fmt.Sprintf("%s is %s; update or remove it on a machine that has it", withdrawn.Release, withdrawn.Release.Withdrawal))
			}
			if taken, ok := errors.AsType[*library.NameTakenError](err); ok {
				return keep(taken.Error())
			}
			if _, widened := errors.AsType[*library.WidenedError](err); widened {
				return keep(err.Error())
			}
			if err != nil {
				return fmt.Errorf("the skill %s does not follow your other machines: %w", key, err)
			}
			outcome.Skills = append(outcome.Skills, done)
			return nil
		},
	})
}

func (s *Syncer) installedSkills() (map[string]string, error) {
	all, err := s.library.List()
	values := map[string]string{}
	for _, installed := range all {
		if installed.Ref == "" {
			continue // It is being tried out from a folder.
		}
		pin := installed.Pin
		// Machines may know the account's own registry by different addresses.
		if pin.LogKey == s.session.Registry.LogKey.String() {
			pin.Registry, pin.LogKey = "", ""
		}
		encoded, _ := json.Marshal(pin)
		values[installed.Name.Key()] = string(encoded)
	}
	return values, err
}

// obstacle says what of the person's own is in the way under that name. Looking takes no request.
func (s *Syncer) obstacle(key string) string {
	installed, err := s.library.Get(skill.Slug(key))
	if err == nil && installed.Ref != "" {
		if installed.Revoked == nil && installed.Check() != nil {
			return fmt.Sprintf("it has local edits here, which are never overwritten; `agent-code manage remove %s` moves them aside", installed.Name)
		}
		return ""
	}
	for _, found := range library.Find([]library.Place{{Dir: s.library.Dir()}}) {
		if found.Is(key) {
			return found.Dir + " is a skill of your own, which is never overwritten"
		}
	}
	return ""
}

func (s *Syncer) followSkill(ctx context.Context, stores map[string]*manage.Store, key, value string) (done string, err error) {
	name, err := skill.ParseName(key)
	if err != nil {
		return "", err
	}
	if value == "" {
		installed, err := s.library.Get(name)
		if err == nil {
			_, err = s.library.Remove(ctx, name)
		}
		return "Removed " + installed.String(), err
	}
	var pin library.Pin
	if err := json.Unmarshal([]byte(value), &pin); err != nil || pin.Name.Key() != key {
		return "", errors.New("it is recorded in a form that this version cannot read")
	}
	if stores[pin.LogKey] == nil {
		registry, err := s.Connect(ctx, account.Address{URL: pin.Registry, LogKey: pin.LogKey})
		if err != nil {
			return "", err
		}
		stores[pin.LogKey] = &manage.Store{Registry: registry, Library: s.library, Settings: s.Settings.Config}
	}
	return s.installPinned(ctx, stores[pin.LogKey], pin)
}

// pinChange is an update from one release to another.
type pinChange struct{ from, to library.Pin }

// installPinned leaves an update that widens permissions to the person: their yes on one machine is none for another.
func (s *Syncer) installPinned(ctx context.Context, store *manage.Store, pin library.Pin) (done string, err error) {
	before, _ := s.library.Get(pin.Name) // The install reports what is wrong.
	change := pinChange{before.Pin, pin}
	if err := s.widened[change]; err != nil {
		return "", err
	}
	outcome, err := store.InstallPinned(ctx, pin)
	if _, widened := errors.AsType[*library.WidenedError](err); widened {
		command := library.Installed{Pin: pin}.InstallCommand()
		if pin.Registry != "" {
			command += " --registry " + string(pin.Registry)
		}
		s.widened[change] = fmt.Errorf("%s waits for you, because %w; `%s` asks about them", pin, err, command)
		return "", s.widened[change]
	}
	if err != nil {
		return "", err
	}
	done = "Installed " + outcome.String() + ", verified"
	if declared := s.library.Found(outcome.Installed).Declaration(); declared.HasCode {
		done += " (" + declared.Summary() + ")"
	}
	return done, nil
}

// followDisabled mirrors disabled_skills.
func (s *Syncer) followDisabled(ctx context.Context, outcome *Outcome) error {
	return s.engine.Follow(ctx, cloudsync.Mirror{
		Prefix: "disabled/",
		Read: func() (map[string]string, error) {
			values := map[string]string{}
			for _, name := range s.Settings.DisabledSkills {
				values[skill.Name(strings.ToLower(name)).Key()] = "true"
			}
			return values, nil
		},
		Write: func(ctx context.Context, name, value string) error {
			outcome.Skills = append(outcome.Skills, map[bool]string{true: "Enabled ", false: "Disabled "}[value == ""]+name)
			return s.Settings.Update(ctx, "disabled_skills", func(current *config.Settings) any {
				return library.WithDisabled(current.DisabledSkills, name, value != "")
			})
		},
	})
}
