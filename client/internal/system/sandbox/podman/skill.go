package podman

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

const (
	// skillSuffix follows the name of the workspace's container in those of its skills' containers and images.
	skillSuffix = "-skill"
	// removeWithin bounds the wait for a service that has stopped answering.
	removeWithin = 30 * time.Second
)

func isSkills(containerName string) bool { return strings.Contains(containerName, skillSuffix) }

// needsOwnContainer reports whether a process is to be kept from commands, or has a data folder that is.
func (r *Runner) needsOwnContainer(spec sandbox.Spec) bool {
	hasData := slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return r.inData(m.Path) })
	return hasData || spec.Limits.Company() != "" || spec.Limits.Workspace != sandbox.WriteAccess
}

// startSkill runs a process in a container of its own, which is removed when the process is gone.
// Commands go on meanwhile.
func (r *Runner) startSkill(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	if err := r.admitSkill(ctx); err != nil {
		return nil, err
	}
	api, err := connect(ctx, r.options)
	if err != nil {
		r.skills.Done()
		return nil, err
	}
	name := r.name + skillSuffix + "-" + rand.Text()
	remove := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeWithin)
		defer cancel()
		_ = api.remove(ctx, name) // It also removes itself, and failing that a later sweep does.
		api.close()
		r.skills.Done()
	}
	s, err := r.openSkill(ctx, api, name, spec)
	if err != nil {
		remove()
		return nil, fmt.Errorf("start the skill's Podman container: %w", err)
	}
	p, err := s.start(ctx, spec)
	go func() {
		defer remove()
		defer r.leave(s)
		if err == nil {
			select {
			case <-p.Gone():
			case <-r.life.Done():
			}
		}
	}()
	return p, err
}

// admitSkill has Close wait until the caller calls r.skills.Done.
func (r *Runner) admitSkill(ctx context.Context) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	defer r.unlock()
	if err := r.use(); err != nil {
		return err
	}
	r.skills.Add(1)
	return nil
}

func (r *Runner) openSkill(ctx context.Context, api *api, name string, spec sandbox.Spec) (*session, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	if err := api.checkService(ctx, r.options.Env, r.options.Runtime); err != nil {
		return nil, err
	}
	s, gitConfig := &session{api: api, company: spec.Limits.Company()}, r.gitConfig(ctx)
	err := untilUnchanged(func() error {
		want, err := r.plan(gitConfig, spec.Limits, spec.Mounts)
		if err != nil {
			return err
		}
		if err := r.createSkill(ctx, api, name, want); err != nil {
			return err
		}
		s.repository = want.repository
		s.container, err = api.launch(ctx, name, want)
		return err
	})
	if err != nil {
		return nil, err
	}
	// With its first process the container ends, and is removed, also if the agent is killed.
	return s, r.join(ctx, s, "kill 1")
}

// createSkill makes a container in the place of an earlier try's.
func (r *Runner) createSkill(ctx context.Context, api *api, name string, want plan) error {
	if err := api.remove(ctx, name); err != nil {
		return err
	}
	image, err := r.presentImage(ctx, api, want)
	if err != nil {
		return err
	}
	d := definition(name, image, want)
	d["remove"] = true
	return api.create(ctx, d)
}

// presentImage returns an image with the packages that the workspace's container has now. It is named by the
// list of that container's changed files, and so is made only when that list has changed.
func (r *Runner) presentImage(ctx context.Context, api *api, want plan) (string, error) {
	c, err := api.inspect(ctx, r.name)
	if ignoreAbsent(err) != nil {
		return "", err
	}
	if c.plan.Image != want.Image {
		return r.baseImage(ctx, api, want)
	}
	var changes []struct {
		Path string
		Kind int
	}
	if err := api.call(ctx, http.MethodGet, "/containers/%s/changes", c.ID, nil, nil, &changes); err != nil {
		return "", err
	}
	var lines []string
	for _, change := range changes {
		lines = append(lines, fmt.Sprint(change))
	}
	slices.Sort(lines)
	repository := "localhost/" + r.name + skillSuffix
	image := repository + ":" + digest(c.ID+strings.Join(lines, "\n"))
	if api.findImage(ctx, image) == nil {
		return image, nil
	}
	_ = api.removeImages(ctx, repository, image) // One that is in use goes the next time.
	return image, api.commit(ctx, c.ID, image)
}
