package podman

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/progress"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

//go:embed setup.sh
var setupScript string

// prepareImage returns the plan's image with the tools added. All workspaces share it.
func (a *api) prepareImage(ctx context.Context, p plan) (string, error) {
	// There are two steps, and the lines that Podman and apk print say how far each is.
	step := func(done int64) func(string) {
		return func(label string) { progress.Report(ctx, progress.Update{Label: label, Done: done, Total: 2}) }
	}
	var base struct{ ID string }
	inspect := func() error { return a.call(ctx, http.MethodGet, "/images/%s/json", p.Image, nil, nil, &base) }
	if inspect() != nil {
		step(0)("Pulling " + p.Image)
		if err := a.pull(ctx, p.Image, step(0)); err != nil {
			return "", fmt.Errorf("pull %s: %w; check the network and the sandbox.image setting", p.Image, err)
		}
		if err := inspect(); err != nil {
			return "", err
		}
	}
	image := "localhost/agent-code-sandbox:" + digest(base.ID+setupScript)
	if a.findImage(ctx, image) != nil {
		step(1)("Setting up " + p.Image)
		if err := a.setUp(ctx, p, image, step(1)); err != nil {
			return "", fmt.Errorf("set up %s: %w", p.Image, err)
		}
	}
	step(2)("The sandbox's image is ready")
	return image, nil
}

func (a *api) findImage(ctx context.Context, name string) error {
	return a.call(ctx, http.MethodGet, "/images/%s/exists", name, nil, nil, nil)
}

// removeImages removes those of a repository's images that no container uses, but for the one to keep.
func (a *api) removeImages(ctx context.Context, repository, keep string) error {
	var images []struct{ RepoTags []string }
	err := a.call(ctx, http.MethodGet, "/images/json", "", filter("reference", repository), nil, &images)
	for _, image := range images {
		for _, tag := range image.RepoTags {
			if tag != keep && strings.HasPrefix(tag, repository+":") {
				err = errors.Join(err, ignoreAbsent(a.call(ctx, http.MethodDelete, "/images/%s", tag, nil, nil, nil)))
			}
		}
	}
	return err
}

func (a *api) pull(ctx context.Context, image string, report func(string)) error {
	response, err := a.request(ctx, http.MethodPost, "/images/pull", "", url.Values{"reference": {image}}, nil, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var line struct{ Stream, Error string }
		switch err := lines.Decode(&line); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case line.Error != "":
			return errors.New(strings.TrimSpace(line.Error))
		case line.Stream != "":
			report(strings.TrimSpace(line.Stream))
		}
	}
}

// setUp works in a container with a network but none of the person's files, so that it can also
// serve a sandbox that has no network.
func (a *api) setUp(ctx context.Context, p plan, image string, report func(string)) error {
	name := "agent-code-setup-" + rand.Text()
	d := definition(name, p.Image, plan{Network: true})
	// If the agent is killed meanwhile, the container clears itself away.
	d["remove"], d["timeout"] = true, 3600
	defer func() { _ = a.remove(context.WithoutCancel(ctx), name) }()
	if err := a.create(ctx, d); err != nil {
		return err
	}
	if err := a.start(ctx, name); err != nil {
		return err
	}
	t, err := a.attach(ctx, name, "")
	if err != nil {
		return err
	}
	defer t.Close()
	process, err := t.Start(ctx, sandbox.Spec{Script: strings.ReplaceAll(setupScript, "\r\n", "\n"), MergeStderr: true}, nil)
	if err != nil {
		return err
	}
	defer process.Close()
	last := ""
	for lines := bufio.NewScanner(process.Stdout); lines.Scan(); {
		last = lines.Text()
		report(last)
	}
	_, _ = io.Copy(io.Discard, process.Stdout)
	status, err := process.Wait()
	if err = errors.Join(ctx.Err(), err); err != nil {
		return err
	}
	if status != 0 {
		return fmt.Errorf("apk failed (%s); check that containers can reach Alpine's repositories, and try again", last)
	}
	return a.commit(ctx, name, image)
}

func (a *api) commit(ctx context.Context, container, image string) error {
	repo, tag, _ := strings.Cut(image, ":")
	return a.call(ctx, http.MethodPost, "/commit", "", url.Values{"container": {container}, "repo": {repo}, "tag": {tag}, "pause": {"false"}}, nil, nil)
}
