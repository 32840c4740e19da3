//go:build system && linux

package system_test

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

// TestSystemDist tests the folder AGENT_CODE_DIST, or else what `make dist` builds for this machine.
func TestSystemDist(t *testing.T) {
	needRoot(t, "make", "dpkg", "dpkg-deb", "groff", "desktop-file-validate", "systemctl", "nsenter", "ip")
	dist := os.Getenv("AGENT_CODE_DIST")
	if dist == "" {
		dist = t.TempDir()
		output(t, exec.Command("make", "-C", repository, "dist", "DIST="+dist, "TARGETS=linux/"+runtime.GOARCH, "TRIMPATH=false", "VERSION=1.2.0-rc.1"))
	}
	packages, _ := filepath.Glob(filepath.Join(dist, "*_"+runtime.GOARCH+".deb"))
	if len(packages) != 2 {
		t.Fatalf("the packages are %q, want one for each program", packages)
	}
	t.Run("archives", func(t *testing.T) { testArchives(t, dist) })
	t.Run("unpacked packages", func(t *testing.T) { testUnpacked(t, packages) })
	t.Run("AppArmor", func(t *testing.T) { testAppArmor(t, packages[0]) })
	t.Run("service", func(t *testing.T) { testService(t, packages) })
}

func testArchives(t *testing.T, dist string) {
	check := exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = dist
	checked := output(t, check)
	files, _ := filepath.Glob(filepath.Join(dist, "agent-*"))
	for _, file := range files {
		wantTexts(t, checked, filepath.Base(file)+": OK")
		name, dir := filepath.Base(file), t.TempDir()
		switch filepath.Ext(name) {
		case ".deb":
			continue
		case ".zip":
			archive, err := zip.OpenReader(file)
			rig.Check(t, err)
			rig.Check(t, os.CopyFS(dir, archive))
			archive.Close()
		default:
			output(t, exec.Command("tar", "-xf", file, "-C", dir))
		}
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".zip"), ".tar.gz")
		parts := strings.Split(name, "_")
		program, system, architecture := filepath.Join(dir, name, parts[0]), parts[2], parts[3]
		if system == "windows" {
			program += ".exe"
		}
		built, err := buildinfo.ReadFile(program)
		rig.Check(t, err)
		wantTexts(t, built.String(), "/cmd/"+parts[0], "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0")
		wantTexts(t, output(t, exec.Command("cat", filepath.Join(dir, name, "NOTICES"))), "==== Go\n", "==== github.com/spf13/cobra\n")
		if system == "linux" {
			binary, err := elf.Open(program)
			rig.Check(t, err)
			if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Errorf("%s is not static", name)
			}
			binary.Close()
		}
	}
}

func testUnpacked(t *testing.T, packages []string) {
	root := t.TempDir()
	bin, share := filepath.Join(root, "usr", "bin"), filepath.Join(root, "usr", "share")
	shell := func(script string) rig.Result {
		t.Helper()
		cmd := exec.Command("bash", "-c", "set -eo pipefail; "+script)
		cmd.Dir, cmd.Env = share, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + root}
		return rig.Start(t, cmd).Wait()
	}
	for _, file := range packages {
		output(t, exec.Command("dpkg-deb", "--extract", file, root))
		parts := strings.Split(filepath.Base(file), "_")
		program, version := parts[0], parts[1]
		shell(program+" --version").Want(t, 0, version)
		page := shell("gzip -dc man/man1/"+program+".1.gz | groff -man -ww -Tascii -P-cbou").Want(t, 0, version, program+" completion bash", "--no-descriptions")
		if page.Stderr != "" {
			t.Errorf("the manual page of %s has faults: %s", program, page.Stderr)
		}
		shell(fmt.Sprintf(". bash-completion/completions/%s; complete -p %[1]s", program)).Want(t, 0, "__start_"+program)
		shell(fmt.Sprintf("cat zsh/vendor-completions/_%s fish/vendor_completions.d/%[1]s.fish", program)).Want(t, 0, "#compdef "+program, "complete -c "+program)
	}
	shell("cat doc/*/copyright").Want(t, 0, "MIT License", "GNU AFFERO")
	shell(`entry=applications/agent-code.desktop; desktop-file-validate $entry
		test -s icons/hicolor/scalable/apps/$(sed -n s/^Icon=//p $entry).svg
		$(sed -n s/^Exec=//p $entry) --help`).Want(t, 0, "Usage:\n  agent-code gui")
	doMainJob(t, bin)
}

// It tests what is committed, and not the working tree.
func TestSystemCloneAndGoInstall(t *testing.T) {
	cache, err := os.UserCacheDir()
	rig.Check(t, err)
	// Go's build cache knows a package by its folder, so a new one each time would compile them all.
	clone, bin := filepath.Join(cache, "agent-code", "clone"), t.TempDir()
	rig.Check(t, os.RemoveAll(clone))
	output(t, exec.Command(rig.Need(t, "git"), "clone", "--quiet", repository, clone))
	install := exec.Command("go", "install", "./client/cmd/agent-code", "./registry/cmd/agent-registry")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
	output(t, install)
	rig.Check(t, os.RemoveAll(clone))
	doMainJob(t, bin)
}

// doMainJob takes a skill from its author to another person's agent, with only the programs in bin.
func doMainJob(t *testing.T, bin string) {
	rig.Need(t, "python3")
	useRig(t, bin)
	registry := rig.StartRegistry(t, rig.Options{})
	alice, bob := rig.NewMachine(t, registry), rig.NewMachine(t, registry)
	alice.Login("alice")
	rig.Check(t, os.CopyFS(alice.Dir, os.DirFS("../testdata/skills")))
	alice.OK("manage", "publish", ".")

	bob.OK("manage", "install", "alice/counter", "alice/letters")
	rig.SameFiles(t, alice.Path("letters"), filepath.Join(bob.Data, "skills", "letters"))
	model := bob.Model(
		modeltest.Step{Calls: []modeltest.Call{{Name: "skill", Arguments: `{"name": "letters"}`}, {Name: "skill", Arguments: `{"name": "counter"}`}}},
		modeltest.Step{Calls: []modeltest.Call{{Name: "count_words", Arguments: `{"text": "one two three"}`}}},
		modeltest.Step{Text: "All done."})
	bob.OK("--permission-mode", "auto", "-p", "Write a letter.").Want(t, 0, "All done.")
	wantTexts(t, fmt.Sprint(model.Requests()[2].Messages), `close with "Yours faithfully"`, `{"words": 3}`)
	bob.OK("help", "publishing").Want(t, 0, "manage publish")
}
