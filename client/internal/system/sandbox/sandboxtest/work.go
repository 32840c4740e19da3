package sandboxtest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

const goServerTest = `package m

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := http.Get(server.URL); err != nil {
		t.Fatal(err)
	}
}
`

const pythonWorkers = `import multiprocessing, os
from multiprocessing import shared_memory

if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    made = shared_memory.SharedMemory(create=True, size=1)
    made.buf[0] = 7
    found = shared_memory.SharedMemory(made.name)
    assert found.buf[0] == 7
    made.unlink()
    master, terminal = os.openpty()
    os.write(terminal, b"x")
    assert os.isatty(terminal) and os.read(master, 1) == b"x"
    print("worked")
`

// RunRealWork has the machine's tool chains work in the runners that open makes, with no set-up. It uses the
// real home folder, which is where they tend to be.
func RunRealWork(t *testing.T, open func(t *testing.T, m Machine) sandbox.Runner) {
	type files = map[string]string
	for name, c := range map[string]struct {
		files  files
		script string
	}{
		// A package without imports keeps Go from compiling the standard library into the empty cache.
		"go": {
			files{"go.mod": "module m\n", "main.go": "package m\nconst A = 1\n"}, "go build && go test && echo worked",
		},
		"go's server": {files{"go.mod": "module m\n", "m_test.go": goServerTest}, "./m.test && echo worked"},
		"npm": {
			files{
				"package.json":         `{"dependencies": {"dep": "file:dep.tgz"}}`,
				"package/package.json": `{"name": "dep", "version": "1.0.0"}`,
				"package/index.js":     `console.log("worked")`,
			},
			`tar czf dep.tgz package && npm install --offline --no-audit && node -e 'require("dep")'`,
		},
		"cargo": {
			files{
				"Cargo.toml":  "[package]\nname = \"m\"\nversion = \"0.1.0\"\n",
				"src/main.rs": `fn main() { println!("worked") }`,
			},
			"cargo build --offline && target/debug/m",
		},
		"python3":           {nil, `python3 -m venv v && v/bin/pip --version && v/bin/python -c 'print("worked")'`},
		"python3's workers": {files{"workers.py": pythonWorkers}, "python3 workers.py"},
		"git": {
			files{"a": ""},
			"git init -q && git add a && git -c user.name=a -c user.email=a@example.com commit -qm worked && " +
				"git log --format=%s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, _, _ := strings.Cut(name, "'")
			NeedProgram(t, program)
			m := Machine{Home: os.Getenv("HOME"), Workspace: t.TempDir(), Network: sandbox.NoNetwork}
			Write(t, m.Workspace, c.files)
			if c.files["m_test.go"] != "" {
				// Outside, the standard library is compiled already.
				build := exec.Command("go", "test", "-c")
				build.Dir = m.Workspace
				if output, err := build.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, output)
				}
			}
			if output := Must(t, open(t, m), m.Workspace, c.script); !strings.HasSuffix(output, "worked\n") {
				t.Errorf("got %q", output)
			}
		})
	}
}
