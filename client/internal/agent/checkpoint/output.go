package checkpoint

import (
	"bytes"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// holdsOutput reports whether an ignored folder of this name is plainly filled by a build or a tool.
// An "out" or a "bin" may as well hold results, so in those only what is compiled counts.
func holdsOutput(name string) bool {
	switch name {
	case ".build", ".output", "DerivedData", ".dart_tool", ".angular", ".vite", ".docusaurus",
		".ccache", ".gocache", ".zig-cache", "zig-cache", "zig-out", ".stack-work", "dist-newstyle", ".nox",
		".pnpm-store", ".terraform":
		return true
	}
	return isOutput(name) || isGenerated(name) || strings.HasPrefix(name, "cmake-build-")
}

// isCompiled reports whether a file is an executable, a library or an object file. It goes by the
// first bytes, and by the name only for formats that have no telling start.
func isCompiled(root, name string) bool {
	if slices.Contains([]string{".exe", ".dll", ".o", ".pyc", ".gch", ".pch"}, path.Ext(name)) {
		return true
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return false
	}
	defer dir.Close()
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 8)) // What cannot be read matches nothing.
	// ELF, a static library, WebAssembly, and Mach-O for one processor or several.
	signatures := []string{"\x7fELF", "!<arch>\n", "\x00asm", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
	return slices.ContainsFunc(signatures, func(s string) bool { return bytes.HasPrefix(start, []byte(s)) })
}
