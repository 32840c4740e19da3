// Package app is what a person can do without a running chat: accounts, skills, settings and sync.
// An App serves one command, page or chat, in one folder and with one environment.
//
// Nothing is opened before it is asked for: most commands need neither a database nor a
// keyring nor the network.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Options is what a front end knows before the settings are read.
type Options struct {
	Asker ask.Asker
	// Warn tells the person of something that does not stop the work. If it has a code, the front end adds the remedy.
	Warn func(code protocol.Code, text string)
	// Tell, if set, prints what a skill may do before it is installed. A front end with pages shows that there.
	Tell func(text string)
	// Env and Dir are the environment and the current folder of whoever the App works for.
	Env environ.Env
	Dir string
	// Workspace, if set, also stands for the current folder.
	Workspace string
	// TrustProject trusts the current folder for this process only.
	TrustProject bool
	// Overrides holds flags, by the key of their setting.
	Overrides map[string]string
	// Profile names the profile that lies below the flags, and Released the settings that it no longer decides.
	Profile  string
	Released []string
	// SharedChats, if set, is the chat store. Whoever opened it closes it.
	SharedChats *chat.Store
	// Sandboxes, if set, is what the process's other Apps know of sandboxes.
	Sandboxes *toolset.Shared
	// CAFile has certificate authorities that every connection trusts.
	CAFile string
	// AllowHTTP says how to reach the registry, and LogKey is the key that it must have.
	AllowHTTP bool
	LogKey    string
}

// App is the client on this machine, in the current folder.
type App struct {
	Options
	Settings *setup.Settings
	Library  *library.Library
	// Root is the workspace, with its links resolved. It may not exist.
	Root string

	project *setup.Project
	chats   *chat.Store
	toolset *toolset.Set
	closers []func() error

	registries *connections
}

// Load reads the settings, and the project's if its folder is trusted.
func Load(options Options) (*App, error) {
	paths, err := config.DefaultPaths(options.Env)
	if err != nil {
		return nil, err
	}
	loaded, err := config.Load(paths, options.Env.In(options.Dir))
	if err != nil {
		return nil, err
	}
	if err := options.override(loaded); err != nil {
		return nil, err
	}
	a := &App{Options: options, chats: options.SharedChats, Settings: &setup.Settings{Config: loaded, Warn: options.Warn}, Library: library.ForPerson(paths)}
	if err := a.Settings.TrustAuthorities(options.CAFile); err != nil {
		return nil, err
	}
	a.project = setup.NewProject(a.Settings, workspace.Resolve(options.Dir, options.Dir), options.Workspace, options.TrustProject)
	if a.Root, err = a.project.Apply(); err != nil {
		return nil, err
	}
	if err := a.Settings.OpenSkills(context.Background(), a.project, a.Root); err != nil {
		a.Library.Frozen = fmt.Errorf("no skill is added or removed until its settings have an owner: %w", err)
	}
	a.Settings.ToolNames = func() []string { return a.tools().ToolNames() }
	if err := a.openRegistries(); err != nil {
		return nil, err
	}
	for _, file := range loaded.Files() {
		if len(file.Unknown) > 0 {
			options.Warn("", fmt.Sprintf("%s has settings that this version does not know: %s",
				file.Path, strings.Join(file.Unknown, ", ")))
		}
	}
	return a, nil
}

// override lays the profile over the settings, and the flags over that.
func (o Options) override(settings *config.Config) error {
	if o.Profile != "" {
		profile, err := settings.Profile(o.Profile)
		if err != nil {
			return err
		}
		settings.UseProfile(profile, o.Overrides["provider"])
		settings.Release(o.Released...)
	}
	for key, value := range o.Overrides {
		if err := settings.Override(key, value); err != nil {
			return err
		}
	}
	return nil
}

// note warns of something that needs no remedy.
func (a *App) note(text string) { a.Warn("", text) }

// Project is the current folder, as something to trust.
func (a *App) Project() *setup.Project { return a.project }

// Close releases whatever was opened.
func (a *App) Close() error {
	var failures []error
	for _, release := range slices.Backward(a.closers) {
		failures = append(failures, release())
	}
	return errors.Join(append(failures, a.registries.close())...)
}
