//go:build linux

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/system/egress"
)

// serving answers with the files, in which MIRROR stands for the address that was asked.
func serving(files map[string]string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, strings.ReplaceAll(content, "MIRROR", "http://"+r.Host))
	})
}

func zipped(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range files {
		file, err := archive.Create(name)
		rig.Check(t, err)
		_, err = io.WriteString(file, content)
		rig.Check(t, err)
	}
	rig.Check(t, archive.Close())
	return packed.String()
}

func tinyWheel(t *testing.T) string {
	return zipped(t, map[string]string{
		"tiny.py":                     "WORD = 'from the wheel'\n",
		"tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
		"tiny-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"tiny-1.0.dist-info/RECORD":   "",
	})
}

func tarred(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		rig.Check(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := io.WriteString(archive, content)
		rig.Check(t, err)
	}
	rig.Check(t, archive.Close())
	rig.Check(t, compressed.Close())
	return packed.String()
}

// Each of these downloads from a mirror that the person's own settings name, behind a company's proxy,
// with the default sandbox and no one to ask.
const mirror = "http://" + siteA

func TestGoGetsAModuleInTheSandbox(t *testing.T) {
	rig.Need(t, "go")
	const module = "module example.com/tiny\n"
	c := inRepository(t, "go.mod", "module app\n\ngo 1.22\n", "app.go", "package app\nimport \"example.com/tiny\"\nconst A = tiny.A\n")
	c.behindProxy(serving(map[string]string{
		"/example.com/tiny/@v/list": "v1.0.0\n", "/example.com/tiny/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/example.com/tiny/@v/v1.0.0.mod": module, "/example.com/tiny/@v/v1.0.0.zip": zipped(t, map[string]string{
			"example.com/tiny@v1.0.0/go.mod": module, "example.com/tiny@v1.0.0/tiny.go": "package tiny\nconst A = 1\n",
		}),
	}))
	c.Write(c.Home+"/.config/go/env", "GOPROXY="+mirror+",direct\nGONOSUMDB=example.com\n")
	c.tries(inConfined, "$ go mod tidy && go build && echo built", "built")
}

func TestNpmInstallsInTheSandbox(t *testing.T) {
	rig.Need(t, "npm")
	c := inRepository(t, "package.json", `{"name":"app"}`)
	const manifest = `"name":"tiny","version":"1.0.0"`
	c.behindProxy(serving(map[string]string{
		"/tiny":     `{"name":"tiny","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{` + manifest + `,"dist":{"tarball":"MIRROR/tiny.tgz"}}}}`,
		"/tiny.tgz": tarred(t, map[string]string{"package/package.json": "{" + manifest + "}", "package/index.js": `console.log("from npm")`}),
	}))
	c.Write(c.Home+"/.npmrc", "\ufeffregistry="+mirror+"/\r\naudit=false\r\nproxy=http://127.0.0.1:1\r\n")
	c.tries(inConfined, `$ npm install tiny && node -e 'require("tiny")'`, "from npm")
}

func TestPipInstallsInTheSandbox(t *testing.T) {
	rig.Need(t, "python3")
	c := inRepository(t)
	const wheel = "tiny-1.0-py3-none-any.whl"
	files := serving(map[string]string{"/simple/tiny/": `<a href="MIRROR/` + wheel + `">` + wheel + `</a>`, "/" + wheel: tinyWheel(t)})
	// This one is on the person's own machine.
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		files.ServeHTTP(w, r)
	}))
	defer index.Close()
	c.Write(c.Home+"/.config/pip/pip.conf", "[global]\nindex-url = "+index.URL+"/simple\ndisable-pip-version-check = true\n")
	c.tries(inConfined, `$ python3 -m venv .venv && .venv/bin/pip install tiny && .venv/bin/python -c 'import tiny; print(tiny.WORD)'`,
		"from the wheel")
}

func TestCargoBuildsWithACrateInTheSandbox(t *testing.T) {
	rig.Need(t, "cargo")
	c := inRepository(t, "Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\ntiny = \"1\"\n",
		"src/main.rs", `fn main() { println!("{}", tiny::WORD) }`)
	crate := tarred(t, map[string]string{
		"tiny-1.0.0/Cargo.toml": "[package]\nname = \"tiny\"\nversion = \"1.0.0\"\n", "tiny-1.0.0/src/lib.rs": `pub const WORD: &str = "from the crate";`,
	})
	c.behindProxy(serving(map[string]string{
		"/config.json": `{"dl":"MIRROR/crates"}`, "/crates/tiny/1.0.0/download": crate,
		"/ti/ny/tiny": fmt.Sprintf(`{"name":"tiny","vers":"1.0.0","deps":[],"cksum":"%x","features":{},"yanked":false}`, sha256.Sum256([]byte(crate))),
	}))
	c.Write(c.Home+"/.cargo/config.toml", "[source.crates-io]\nreplace-with = \"ours\"\n[source.ours]\nregistry = \"sparse+"+mirror+"/\"\n")
	// Rustup looks for its tool chains in the home folder, which is a new one here.
	if home, err := os.UserHomeDir(); err == nil {
		c.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"))
	}
	c.tries(inConfined, "$ cargo run -q", "from the crate")
}

func TestGitFetchesInTheSandboxAfterOneQuestion(t *testing.T) {
	c := inRepository(t, "file", "text")
	c.git("clone", "-q", "--bare", ".", c.Home+"/upstream.git")
	c.git("remote", "add", "origin", mirror+"/upstream.git")
	c.behindProxy(&cgi.Handler{
		Path: rig.Need(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + c.Home, "GIT_HTTP_EXPORT_ALL=1"},
	})
	c.answering(c.embedIn("confined"), "yes", "$ git fetch", "new branch", "$ git fetch -v", "up to date")
}

func TestATestUsesPostgresOnAnAllowedPort(t *testing.T) {
	rig.Need(t, "psql")
	c := inRepository(t)
	database := rig.StartPostgres(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	defer listener.Close()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("unix", database.Socket()); err == nil {
				go egress.Join(t.Context(), near, far)
			}
		}
	}()
	port := listener.Addr().(*net.TCPAddr).Port
	c.Write("test.sh", fmt.Sprintf(`psql -h localhost -p %d -U registry postgres -Atc "select 'answer', 6 * 7"`, port))
	c.tries(inConfined, "$ sh test.sh", fmt.Sprint("refused a connection to localhost:", port))
	c.tries(fmt.Sprintf("%s --allow host(localhost:%d)", inConfined, port), "$ sh test.sh", "answer|42")
}
