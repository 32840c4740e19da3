package app

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Installer manages the global skills, or the project's. Those are in the nearest folder of the
// repository that has any, and else in the workspace.
func (a *App) Installer(project bool) *manage.Installer {
	if !project {
		return a.InstallerIn("")
	}
	return a.ProjectInstallers()[0]
}

// InstallerIn manages the skills of a project's folder, or the global ones if that is empty.
func (a *App) InstallerIn(project string) *manage.Installer {
	installer := &manage.Installer{
		Library: a.Library, Settings: a.Settings.Config, Asker: a.Asker, Show: a.note, Tell: a.Tell,
		Connect: a.registries.connect,
	}
	if project != "" {
		installer.Library = a.Library.ForProject(project)
	}
	return installer
}

// Installers has that of the global skills, and then one for each folder that has installed or
// pinned skills, from the workspace up to the top of its repository.
func (a *App) Installers() []*manage.Installer {
	installers := []*manage.Installer{a.InstallerIn("")}
	for _, dir := range workspace.AndAbove(a.Root, a.Settings.Paths.Home) {
		project := a.InstallerIn(dir)
		if lockfile.Exists(dir) || project.Library.Used() {
			installers = append(installers, project)
		}
	}
	return installers
}

// ProjectInstallers is Installers without the global one. Where no folder has any skills, it has the workspace's.
func (a *App) ProjectInstallers() []*manage.Installer {
	if installers := a.Installers()[1:]; len(installers) > 0 {
		return installers
	}
	return []*manage.Installer{a.InstallerIn(a.Root)}
}

// InstallFrozen installs what each lock file pins, from the workspace up to the top of its repository.
func (a *App) InstallFrozen(ctx context.Context) (done []library.Outcome, err error) {
	installers := slices.DeleteFunc(a.ProjectInstallers(), func(installer *manage.Installer) bool {
		return !lockfile.Exists(installer.Library.Project())
	})
	if len(installers) == 0 {
		return a.InstallerIn(a.Root).InstallFrozen(ctx) // It says that there is none.
	}
	for _, installer := range installers {
		more, failure := installer.InstallFrozen(ctx)
		done, err = append(done, more...), errors.Join(err, failure)
	}
	return done, err
}

// Store is the chosen registry's skills, to be installed globally or in the project.
func (a *App) Store(ctx context.Context, project bool) (*manage.Store, error) {
	if project {
		if err := workspace.Prepare(a.Root, a.Settings.Paths.Home); err != nil {
			return nil, err
		}
	}
	registry, err := a.Registry(ctx)
	if err != nil {
		return nil, err
	}
	return a.Installer(project).At(registry), nil
}

// Installed lists the skills of installers.
func Installed(installers []*manage.Installer) (all []library.Installed, err error) {
	for _, installer := range installers {
		more, err := installer.List()
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}
