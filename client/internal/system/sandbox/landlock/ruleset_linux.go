package landlock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/boundary"
)

// Sets of Landlock's rights.
const (
	everyRight = ll.AccessFSResolveUnix<<1 - 1
	toRead     = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	toWrite    = everyRight &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock | ll.AccessFSIoctlDev)
	toUse      = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSIoctlDev
	// ofFiles are those that a rule for anything but a folder can have.
	ofFiles = toUse | ll.AccessFSExecute | ll.AccessFSTruncate | ll.AccessFSResolveUnix
)

// harmlessDevices leaves out /dev/pts and /dev/shm, which hold the person's terminals and their programs' memory.
// The supervisor stands in for those two. /dev/tty can only be a terminal that a command has made.
func harmlessDevices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}
}

// handled returns what a version of Landlock is to refuse, unless a rule allows it.
func handled(abi int, network sandbox.Network) ll.RulesetAttr {
	attr := ll.RulesetAttr{HandledAccessFS: everyRight}
	if abi < abiIoctl {
		attr.HandledAccessFS &^= ll.AccessFSIoctlDev
	}
	if abi < abiUnix {
		attr.HandledAccessFS &^= ll.AccessFSResolveUnix
	}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	// These stand behind the filter. Binding a TCP port is free, since only the supervisor can listen on it.
	if abi >= abiTCP && network != sandbox.Open {
		attr.HandledAccessNet = ll.AccessNetConnectTCP
	}
	if abi >= abiUDP && network != sandbox.Open {
		attr.HandledAccessNet |= ll.AccessNetBindUDP | ll.AccessNetConnectSendUDP
	}
	return attr
}

// ruleset is one that is being filled.
type ruleset struct {
	number  int
	handled uint64
	// hidden are the paths that no rule for a folder around them may cover.
	hidden []string
}

// newRuleset returns the rules for a plan, under which program can be run too.
func newRuleset(plan confine.Plan, abi int, program *os.File) (*os.File, error) {
	hidden, err := hiddenPaths(plan)
	if err != nil {
		return nil, err
	}
	attr := handled(abi, plan.Network)
	number, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return nil, fmt.Errorf("make Landlock's rules: %w", err)
	}
	file := os.NewFile(uintptr(number), "ruleset")
	r := ruleset{number: number, handled: attr.HandledAccessFS, hidden: append(hidden, "/dev")}
	if err := r.fill(plan, program); err != nil {
		file.Close()
		return nil, fmt.Errorf("make Landlock's rules: %w", err)
	}
	return file, nil
}

// hiddenPaths fails for a Hidden entry that cannot be kept to. Locked ones are not promised.
func hiddenPaths(plan confine.Plan) (hidden []string, err error) {
	writable := writablePaths(plan)
	for _, e := range plan.Entries {
		if e.Kind != confine.Hidden {
			continue
		}
		if dir := around(e.Path, writable); dir != "" {
			return nil, fmt.Errorf("Landlock cannot hide %s, because commands may write %s; "+
				"move it out of there, or work in a folder that does not hold it", e.Path, dir)
		}
		hidden = append(hidden, e.Path)
	}
	return hidden, nil
}

func writablePaths(plan confine.Plan) (paths []string) {
	for _, e := range plan.Entries {
		if e.Kind == confine.Writable && around(e.Path, paths) == "" {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// around returns the first of dirs that is path or holds it, or "".
func around(path string, dirs []string) string {
	for _, dir := range dirs {
		if boundary.Within(path, dir) {
			return dir
		}
	}
	return ""
}

func (r ruleset) fill(plan confine.Plan, program *os.File) error {
	if err := r.add(int(program.Fd()), toRead); err != nil {
		return err
	}
	for _, device := range harmlessDevices() {
		if err := r.allow(device, toUse); err != nil {
			return err
		}
	}
	err := r.allowReading("/")
	writable := writablePaths(plan)
	for _, e := range plan.Entries {
		switch {
		case err != nil:
			return err
		case e.Kind == confine.Readable:
			err = r.allowReading(e.Path)
		case slices.Contains(writable, e.Path):
			err = r.allow(e.Path, toWrite)
		}
	}
	return err
}

// allowReading covers all of path but what is hidden in it. For that it goes down to each hidden path, and allows
// what lies beside the way. A folder on the way to a hidden folder cannot be listed, since that right passes down.
func (r ruleset) allowReading(path string) error {
	elsewhere := func(hidden string) bool { return !boundary.Within(hidden, path) }
	inside := slices.DeleteFunc(slices.Clone(r.hidden), elsewhere)
	switch {
	case len(inside) == 0:
		return r.allow(path, toRead)
	case slices.Contains(inside, path):
		return nil
	case !slices.ContainsFunc(inside, isFolder):
		if err := r.allow(path, ll.AccessFSReadDir); err != nil {
			return err
		}
	}
	children, _ := os.ReadDir(path) // What cannot be listed stays out of reach.
	for _, child := range children {
		if err := r.allowReading(filepath.Join(path, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// allow follows no link, since a command in another sandbox may have just put one on the way. A link needs no
// rule, because Landlock goes by where it leads.
func (r ruleset) allow(path string, rights uint64) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	file, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	errno, _ := errors.AsType[unix.Errno](err)
	switch errno {
	case 0:
		defer unix.Close(file)
		err = r.add(file, rights)
	case unix.ELOOP, unix.ENOENT, unix.EACCES, unix.ENOTCONN, unix.ESTALE:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r ruleset) add(file int, rights uint64) error {
	var status unix.Stat_t
	// A mount that does not answer gets the rights that fit anything.
	if err := unix.Fstat(file, &status); err != nil || status.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= ofFiles
	}
	rule := ll.PathBeneathAttr{AllowedAccess: rights & r.handled, ParentFd: file}
	return ll.LandlockAddPathBeneathRule(r.number, &rule, 0)
}
