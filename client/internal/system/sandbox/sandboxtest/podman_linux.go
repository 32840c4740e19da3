package sandboxtest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// Image is BusyBox that passes for Alpine.
const Image = "localhost/stand-in:1"

// apk fails its first refresh, and installs a package by noting its name. With $MIRROR, it fetches
// the package from there.
const apk = `#!/bin/sh
case $1 in
update) test -e /refreshed || { touch /refreshed; echo temporary error; exit 1; } ;;
info) test -e "/installed/$3" ;;
add) shift; mkdir -p /installed; for p; do
	echo "Installing $p"
	touch "/installed/$p"
	test -z "$MIRROR" || wget -qO "/installed/$p" "$MIRROR/$p.apk" || exit
done ;;
esac
`

// Podman sets up a Podman that has Image and keeps everything in dir. Programs use it if they have env.
func Podman(t testing.TB) (dir string, env []string) {
	for _, program := range []string{"podman", "runc", "busybox"} {
		NeedProgram(t, program)
	}
	dir, err := os.MkdirTemp("", "pod") // The paths of sockets must be short.
	if err != nil {
		t.Fatal(err)
	}
	Write(t, dir, map[string]string{
		"containers.conf": "[containers]\ndefault_ulimits=[\"nofile=20000:20000\",\"nproc=4096:4096\"]\n" +
			"[engine]\nruntime=\"runc\"\nexit_command_delay=1\ntmp_dir=\"" + dir + "/tmp\"\n",
		"storage.conf":  fmt.Sprintf("[storage]\ndriver=\"vfs\"\ngraphroot=%q\nrunroot=%q\n", dir+"/graph", dir+"/run"),
		"root/sbin/apk": apk, "root/etc/alpine-release": "3.22.1\n", "root/etc/apk/repositories": "#https://mirror.example/v3.22/community",
	})
	env = []string{"CONTAINERS_CONF=" + dir + "/containers.conf", "CONTAINERS_STORAGE_CONF=" + dir + "/storage.conf", "XDG_RUNTIME_DIR=" + dir}
	run := func(script string) { runIn(t, dir, env, script) }
	t.Cleanup(func() {
		run("podman rm --all --force --time=0")
		stopServices(dir)
		// A Podman that is still running would make its folders again.
		for deadline := time.Now().Add(time.Minute); inUse(dir) && time.Now().Before(deadline); {
			time.Sleep(50 * time.Millisecond)
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	run(`cd root; mkdir bin tmp; cp "$(command -v busybox)" bin; for a in $(busybox --list); do test -e bin/$a || ln -s busybox bin/$a; done
		ln -s usr/lib lib; ln -s usr/lib64 lib64; tar c . | podman import -q - ` + Image)
	return dir, env
}

// ImageWithPython adds an image that is Image with the machine's own Python. It takes what Podman returned.
func ImageWithPython(t testing.TB, dir string, env []string) string {
	const image = "localhost/stand-in:python"
	python := NeedProgram(t, "/usr/bin/python3")
	runIn(t, dir, env, `python=`+python+`; library=$($python -c 'import os; print(os.path.dirname(os.__file__))')
		needed=$(ldd $python $library/lib-dynload/*.so | grep -o '[[:space:]]/[^ ]*' | sort -u)
		mkdir -p root/usr/lib root/usr/lib64
		tar ch --hard-dereference --exclude='config-*' --exclude=test $python $library $needed |
			tar x --keep-directory-symlink -C root
		tar c -C root . | podman import -q - `+image)
	return image
}

func runIn(t testing.TB, dir string, env []string, script string) {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(env, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir})
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", script, err, output)
	}
}

// stopServices ends those that listen in dir, which would otherwise wait for another agent.
func stopServices(dir string) {
	sockets, _ := filepath.Glob(dir + "/agent-code-podman/*.sock")
	for _, path := range sockets {
		socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
		if err != nil {
			continue
		}
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil && peer.Pid > 0 {
					_ = syscall.Kill(int(peer.Pid), syscall.SIGTERM)
				}
			})
		}
		socket.Close()
	}
}

func inUse(dir string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(lines, func(path string) bool {
		line, _ := os.ReadFile(path)
		return bytes.Contains(line, []byte(dir+"/"))
	})
}
