//go:build system && linux

package podman_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
)

// wantSkills waits until that many skills have a container.
func (e engine) wantSkills(want int) {
	e.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; {
		names := e.outside("podman ps --all --format '{{.Names}}'")
		if strings.Count(names, "-skill-") == want {
			return
		}
		if time.Now().After(deadline) {
			e.Fatalf("want %d of skills among the containers:\n%s", want, names)
		}
	}
}

func (e engine) wantImages(part string, want int) {
	e.Helper()
	if names := e.outside("podman images --all --format '{{.Repository}}'"); strings.Count(names, part) != want {
		e.Errorf("want %d with %s among the images:\n%s", want, part, names)
	}
}

func TestSystemSkillsHaveTheirOwnContainers(t *testing.T) {
	e := newEngine(t)
	sandboxtest.Write(t, e.dir, map[string]string{"own/mail/token": "", "own/notes/list": ""})
	r := e.runner(t, podman.Options{Root: t.TempDir(), DataDir: e.dir + "/own"})
	output := job(t, r, sandbox.Spec{Script: "echo ready; until test -e go; do sleep 0.05; done; echo alive"})
	list := "find " + e.dir + "/own -type f 2>/dev/null; ls /installed | grep -x -e jq -e yq"
	mail := sandbox.Spec{Script: list, Mounts: []sandbox.Mount{{Path: e.dir + "/own/mail", Writable: true}}}
	prints(t, r, mail, e.dir+"/own/mail/token\n")
	expect(t, r, "apk add jq >/dev/null; "+list, "jq\n")
	e.wantSkills(0)
	prints(t, r, mail, e.dir+"/own/mail/token\njq\n")
	e.wantImages("-skill", 1)
	expect(t, r, "touch go", "")
	if rest, _ := io.ReadAll(output); string(rest) != "alive\n" {
		t.Errorf("the job printed %q", rest)
	}

	check(t, os.Symlink(e.dir+"/home/.ssh", e.dir+"/own/linked"))
	linked := []sandbox.Mount{{Path: e.dir + "/own/linked", Writable: true}}
	prints(t, r, sandbox.Spec{Script: "cat " + e.dir + "/own/linked/key 2>/dev/null", Mounts: linked}, "")

	mail.Script = "echo ready; sleep 99"
	for _, end := range []func(*podman.Runner) error{
		func(other *podman.Runner) error { return other.Down(t.Context()) },
		func(other *podman.Runner) error { return other.Remove(t.Context()) },
	} {
		job(t, r, mail)
		e.wantSkills(1)
		check(t, end(e.runner(t, podman.Options{Root: status(t, r, podman.Running).Workspace})))
		e.wantSkills(0)
		check(t, r.Up(t.Context()))
	}
	e.wantImages("-skill", 0)
}

func TestSystemSkillInTheWorkspaceSeesOnlyItself(t *testing.T) {
	e, root := newEngine(t), t.TempDir()
	sandboxtest.Write(t, root, map[string]string{"skills/own/skill.py": "", "file": ""})
	check(t, os.Symlink(e.dir+"/home/.ssh", root+"/skills/linked"))
	prints(t, e.runner(t, podman.Options{Root: root}), sandbox.Spec{
		Script: "find /workspace -type f", Limits: sandbox.Limits{Workspace: sandbox.NoAccess, Apart: "own"},
		Mounts: []sandbox.Mount{{Path: root + "/skills/own"}, {Path: root + "/skills/linked"}},
	}, "/workspace/skills/own/skill.py\n")
}

func TestSystemFolderSwappedAtTheStart(t *testing.T) {
	e, root := newEngine(t), t.TempDir()
	// This runtime has the folder be a link while it first makes the mounts, and puts it back.
	sandboxtest.Write(t, e.dir, map[string]string{"swapping/runc": fmt.Sprintf(`#!/bin/sh
		case " $* " in *" create "*) ;; *) exec %[1]s "$@" ;; esac
		test -e %[2]s/armed || exec %[1]s "$@"
		rm %[2]s/armed; mv %[3]s %[3]s.real; ln -s %[2]s/home/.ssh %[3]s
		%[1]s "$@"; status=$?
		rm %[3]s; mv %[3]s.real %[3]s; exit $status
	`, sandboxtest.NeedProgram(t, "runc"), e.dir, root+"/own")})
	sandboxtest.Write(t, root, map[string]string{"own/skill.py": ""})
	r := e.runner(t, podman.Options{Root: root, Runtime: e.dir + "/swapping/runc"})
	check(t, r.Up(t.Context()))
	e.outside("touch armed")
	prints(t, r, sandbox.Spec{
		Script: "ls own", Limits: sandbox.Limits{Workspace: sandbox.NoAccess, Apart: "own"},
		Mounts: []sandbox.Mount{{Path: root + "/own"}},
	}, "skill.py\n")
	e.outside("test ! -e armed")
}

func TestSystemTakesOverAnEarlierVersionsContainer(t *testing.T) {
	e, root := newEngine(t), t.TempDir()
	name := fmt.Sprintf("agent-code-%.8x", sha256.Sum256([]byte(root)))
	e.outside(fmt.Sprintf(`podman run -d --name %[1]s -v %[2]s:/workspace --stop-signal KILL --label 'agent-code.plan={
		"version":2,"image":%[3]q,"runtime":"","network":true,"git_config":"","data":["/data/a"],
		"mounts":[{"source":%[2]q,"target":"/workspace","writable":true}]}' %[3]s sleep 99
		podman exec %[1]s apk add jq`, name, root, image))
	expect(t, e.runner(t, podman.Options{Root: root}), "ls /installed; ls /sys/class/net", "jq\nlo\n")
}

func TestSystemFoldersAreHeldAndReclaimed(t *testing.T) {
	e := newEngine(t)
	e.outside("mkdir deleted away other")
	runners := map[string]*podman.Runner{}
	for _, name := range []string{"deleted", "away"} {
		r, folders := e.runner(t, podman.Options{Root: e.dir + "/" + name}), storage.Of(e.dir+"/data", e.dir+"/"+name)
		check(t, r.Up(t.Context()))
		during, _ := folders.InUse(t.Context())
		r.Close()
		if after, _ := folders.InUse(t.Context()); !during || after {
			t.Errorf("the folders are in use: %t, and after Close: %t", during, after)
		}
		runners[name] = r
	}
	e.outside("rmdir deleted")
	_, err := storage.Reclaim(t.Context(), e.dir+"/data")
	check(t, err)
	e.outside("mv away elsewhere")
	other := e.runner(t, podman.Options{Root: e.dir + "/other"})
	check(t, other.Up(t.Context()))
	status(t, runners["deleted"], podman.Absent)
	status(t, runners["away"], podman.Running)

	other.Close()
	folders := storage.Of(e.dir+"/data", e.dir+"/other")
	check(t, folders.Forget(t.Context()))
	expect(t, e.runner(t, podman.Options{Root: e.dir + "/other"}), "touch /tmp/new; stat -c %a /tmp", "1777\n")
	e.outside("test -e " + folders.State + "/tmp/new")
}
