package browser_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

func TestOnlyApprovedPortsAreReached(t *testing.T) {
	t.Parallel()
	closed := strings.TrimPrefix(serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.URL) })), "http://")
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	ways := pages{
		"/image":  `<img src="http://` + closed + `/image">`,
		"/frame":  `<iframe src="http://` + closed + `/frame"></iframe>`,
		"/secure": `<script src="https://` + closed + `/secure"></script>`,
		"/socket": `<script>new WebSocket("ws://` + closed + `/socket").onerror = () => document.write("refused")</script>`,
		"/worker": `<script>new Worker(URL.createObjectURL(new Blob(["fetch('http://` + closed + `/worker').catch(() => postMessage(0))"]))).onmessage = () => document.write("refused")</script>`,
		"/rtc": `<script>const c = new RTCPeerConnection({iceServers: [{urls: "stun:` + udp.LocalAddr().String() + `"}]}); c.createDataChannel("a")
			c.onicegatheringstatechange = () => c.iceGatheringState == "complete" && document.write("gathered"); c.setLocalDescription()</script>`,
	}
	mux := http.NewServeMux()
	mux.Handle("/", ways)
	mux.Handle("/redirect", http.RedirectHandler("http://"+closed+"/redirect", http.StatusFound))
	mux.HandleFunc("/download", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") })
	site := serve(t, mux)

	o := options(t)
	o.Approve = func(_ context.Context, hostport string) error {
		t.Errorf("%s was asked about once the call was running", hostport)
		return errors.New("too late")
	}
	u := user{t, start(t, o)}
	for _, path := range []string{"/image", "/frame", "/secure"} {
		u.ok(open(site+path), closed+" was blocked", "browser.allow_hosts")
	}
	for _, path := range []string{"/socket", "/worker"} {
		if got := u.ok(open(site+path)) + u.ok(with("wait", "", "refused")); !strings.Contains(got, closed+" was blocked") {
			t.Errorf("%s: %s", path, got)
		}
	}
	u.fails(open(site+"/redirect"), closed+" was blocked")
	// The gate is asked about a port that the model names, until a call to it has run.
	for address, want := range map[string]bool{"http://" + closed: true, site: false} {
		action, err := u.prepare(open(address))
		if err != nil || slices.Contains(action.Needs, tool.Need{Access: tool.PrivateHost, Target: address[len("http://"):]}) != want {
			t.Errorf("%s needs %v: %v", address, action.Needs, err)
		}
	}
	u.fails(open(site+"/download"), "saves no files")
	u.fails(open("http://docs.example"), "no such host")
	u.ok(open(site + "/rtc"))
	u.ok(with("wait", "", "gathered"))
	_ = udp.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	if _, from, err := udp.ReadFrom(make([]byte, 1500)); err == nil {
		t.Errorf("a UDP packet came from %s", from)
	}
}

func TestFilePagesLoadOnlyFromTheWorkspace(t *testing.T) {
	o := options(t)
	o.Readable = func(abs string) bool { return filepath.Base(abs) != "secret.txt" }
	file := func(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }
	outside := filepath.Join(t.TempDir(), "outside.js")
	for path, content := range map[string]string{
		outside:                             `document.write("LEAK")`,
		filepath.Join(o.Root, "secret.txt"): "LEAK",
		filepath.Join(o.Root, "app.js"):     `document.write("Drawn")`,
		filepath.Join(o.Root, "index.html"): `<script src=app.js></script><script src=link.js></script><script src="` + file(outside) + `"></script>
			<iframe src=secret.txt></iframe><iframe src=.></iframe><a target=_blank href="` + file(outside) + `">Out</a>`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(outside, filepath.Join(o.Root, "link.js")); err != nil {
		t.Fatal(err)
	}
	u := user{t, start(t, o)}
	want := []tool.Need{{Access: tool.Read, Target: filepath.Join(o.Root, "index.html")}, {Access: tool.Web, Target: "file"}}
	if action, err := u.prepare(open(file(o.Root) + "/index.html")); err != nil || !slices.Equal(action.Needs, want) {
		t.Errorf("opening a file needs %v, %v", action.Needs, err)
	}
	page := u.ok(open(file(o.Root)+"/index.html"), "Drawn", "!LEAK", "link.js is outside the workspace", "outside.js is outside", "secret.txt may hold secrets", "not a regular file")
	u.ok(click(u.ref(page, "Out")), "!LEAK", "outside.js is outside")
	u.fails(open(file(outside)), "outside the workspace")
	// A file that the model names has been put to the permission gate.
	u.ok(open(file(o.Root)+"/secret.txt"), "LEAK")
}
