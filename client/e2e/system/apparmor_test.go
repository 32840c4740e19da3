//go:build system && linux

package system_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// testAppArmor runs the scripts of the client's package on scratch systems, whose AppArmor is a pair of
// scripts that note what they are asked.
func testAppArmor(t *testing.T, deb string) {
	const profile = "/usr/share/agent-code/apparmor/agent-code"
	const withABI = "mkdir -p etc/apparmor.d/abi etc/apparmor.d/disable; touch etc/apparmor.d/abi/4.0; "
	const loadAndUnload = "--replace --skip-cache " + profile + "\n--remove " + profile + "\n"
	unpacked := t.TempDir()
	output(t, exec.Command("dpkg-deb", "--raw-extract", deb, unpacked))
	wantTexts(t, output(t, exec.Command("cat", unpacked+profile)), "profile agent-code /usr/bin/agent-code ", "userns,")
	if _, err := os.Lstat(unpacked + "/etc"); err == nil {
		t.Error("the package has files in /etc, where an older AppArmor would fail on its profile")
	}
	for name, c := range map[string]struct{ system, link, calls, left string }{
		"no AppArmor":         {"", "", "", ""},
		"an older one":        {"mkdir -p etc/apparmor.d/abi; touch etc/apparmor.d/abi/3.0", "", "", ""},
		"Ubuntu 24.04":        {withABI, profile, loadAndUnload, ""},
		"a parser that fails": {withABI + "echo 'exit 1' >>bin/apparmor_parser", profile, loadAndUnload, ""},
		"off in the kernel":   {withABI + "echo 'exit 1' >>bin/aa-enabled", profile, "", ""},
		"turned off":          {withABI + "ln -s ../agent-code etc/apparmor.d/disable", "", "", ""},
		"a profile of theirs": {withABI + "printf own >etc/apparmor.d/agent-code", "", "", "own"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			run := func(script string) {
				cmd := exec.Command("sh", "-ec", script, unpacked+"/DEBIAN")
				cmd.Dir, cmd.Env = root, []string{"DPKG_ROOT=" + root, "PATH=" + root + "/bin:/usr/bin:/bin"}
				rig.Start(t, cmd).Wait().Want(t, 0)
			}
			run(`mkdir bin; echo '#!/bin/sh' | tee bin/aa-enabled >bin/apparmor_parser; chmod +x bin/*
				echo 'echo "$@" >>calls' >>bin/apparmor_parser; ` + c.system)
			run(`"$0/postinst" configure; "$0/prerm" upgrade 2`)
			link := filepath.Join(root, "etc/apparmor.d/agent-code")
			if target, _ := os.Readlink(link); target != c.link {
				t.Errorf("the link leads to %q, want %q", target, c.link)
			}
			run(`"$0/prerm" remove`)
			calls, _ := os.ReadFile(root + "/calls")
			if got := strings.ReplaceAll(string(calls), root, ""); got != c.calls {
				t.Errorf("the parser was asked %q, want %q", got, c.calls)
			}
			target, _ := os.Readlink(link)
			if left, _ := os.ReadFile(link); target != "" || string(left) != c.left {
				t.Errorf("the removal leaves %q, or a link to %q", left, target)
			}
		})
	}
}
