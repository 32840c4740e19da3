package web_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

type args map[string]any

// options approves every private address, and resolves no name.
func options(t *testing.T) web.Options {
	guard, err := egress.New(environ.Current(), nil)
	if err != nil {
		t.Fatal(err)
	}
	guard.Upstream = http.ProxyURL(nil)
	guard.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		t.Errorf("%s was looked up", host)
		return nil, errors.New("no such host")
	}
	return web.Options{Guard: guard, Root: workspace.Resolve(t.TempDir(), "."), Approve: func(context.Context, string) error { return nil }}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func unreachable(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.Host) })
}

func prepare(t *testing.T, which tool.Tool, a args) (tool.Action, error) {
	data, _ := json.Marshal(a)
	return which.Prepare(t.Context(), data)
}

func call(t *testing.T, which tool.Tool, a args) tool.Result {
	action, err := prepare(t, which, a)
	var result tool.Result
	if err == nil {
		result, err = action.Run(t.Context())
	}
	if err != nil {
		return tool.Result{Text: err.Error(), IsError: true}
	}
	return result
}

func expect(t *testing.T, got tool.Result, isError bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.IsError != isError || !strings.Contains(got.Text, part) {
			t.Errorf("want %q (error: %v), got (error: %v):\n%.1000s", part, isError, got.IsError, got.Text)
		}
	}
}

func TestPrepareDeclaresTheHost(t *testing.T) {
	fetch := web.Tools(options(t))[0]
	for raw, want := range map[string]string{
		"https://Docs.Example./a?b c": "docs.example https://docs.example/a?b%20c",
		" docs.example/a ":            "docs.example https://docs.example/a",
		"localhost:3000":              "localhost http://localhost:3000 localhost:3000",
		"HTTP://[::1]/":               "::1 http://[::1]/ [::1]:80",
		"http://a.example:pw@b.test/": "b.test http://a.example:xxxxx@b.test/",
	} {
		action, err := prepare(t, fetch, args{"url": raw})
		parts := strings.Fields(want)
		needs := []tool.Need{{Access: tool.Web, Target: parts[0]}}
		if len(parts) == 3 {
			needs = append(needs, tool.Need{Access: tool.PrivateHost, Target: parts[2]})
		}
		if err != nil || !slices.Equal(action.Needs, needs) || action.Title != parts[1] {
			t.Errorf("%q: %v, %q, %v", raw, action.Needs, action.Title, err)
		}
	}
	for _, raw := range []string{"", "ftp://a.test/", "javascript:alert(1)", "data:text/html,x", "chrome://version", "view-source:http://a.test",
		"http://", "http:a.test", `http://a.test\@b.test/`, "./a.html", "/a.html", "file:a.html", "file://a.test/b"} {
		if action, err := prepare(t, fetch, args{"url": raw}); err == nil {
			t.Errorf("%q was accepted as %s", raw, action.Title)
		}
	}
}

func TestFetchKinds(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	late := strings.Repeat(" ", 2000) + `{"a": "<b>é</b>"}`
	for name, c := range map[string]struct{ kind, body, want string }{
		"html":     {"text/html", `<title>T</title><script>x()</script><h1>Hi</h1><a href="b">b</a>`, "Title: T\n\n# Hi\n\n[b](URL/docs/b)"},
		"base":     {"text/html", `<base href="/v2/"><a href="b">b</a><img alt=i src="data:image/png;base64,AAAA">`, "[b](URL/v2/b)![i](data:)"},
		"table":    {"text/html", `<table><tr><th>a<th>b<tr><td>1<td colspan=99999999 rowspan=99999999>2</table>`, "| 1 | 2 |"},
		"header":   {"text/html; charset=Shift_JIS", "<p>\x93\xfa\x96\x7b", "日本"},
		"meta":     {"text/html", "<meta charset=koi8-r><p>\xc4\xc1", "да"},
		"bom":      {"TEXT/HTML", "\uFEFF<title>T</title><p>é", "Title: T\n\né"},
		"utf-16":   {"text/plain", "\xff\xfeh\x00i\x00", "\n\nhi"},
		"json":     {"application/json", late, late},
		"source":   {"application/octet-stream", "package a", "package a"},
		"scripted": {"text/html", "<div id=app></div>", "browser tool"},
		"binary":   {"application/pdf", "%PDF-1.7\x00", "[application/pdf, 9 bytes"},
		"image":    {"image/jpeg", picture.String(), "[an image]"},
		"empty":    {"text/html", "", "[empty]"},
	} {
		t.Run(name, func(t *testing.T) {
			address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.kind)
				fmt.Fprint(w, c.body)
			})
			got := call(t, web.Tools(options(t))[0], args{"url": address + "/docs/a"})
			expect(t, got, false, strings.ReplaceAll(c.want, "URL", address))
			if (name == "image") != (len(got.Images) == 1 && got.Images[0].MediaType == "image/png") {
				t.Errorf("images: %v", got.Images)
			}
		})
	}
}

func TestPagesAddUpToTheTextInOneRequest(t *testing.T) {
	text, requests := strings.Repeat("日本語", 5000)+strings.Repeat("a line\n", 5000), 0
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { requests++; fmt.Fprint(w, text) })
	fetch := web.Tools(options(t))[0]
	var joined string
	for offset, more := 0, true; more; {
		_, page, _ := strings.Cut(call(t, fetch, args{"url": address, "offset": offset}).Text, "\n\n")
		var note string
		page, note, more = strings.Cut(page, "\n[bytes ")
		if _, err := fmt.Sscanf(note, "%d to %d", new(int), &offset); more && err != nil || len(page) > web.PageSize || !utf8.ValidString(page) {
			t.Fatalf("a page of %d bytes ends in %q", len(page), note)
		}
		joined += page
	}
	if joined != text || requests != 1 {
		t.Errorf("%d of %d bytes, in %d requests", len(joined), len(text), requests)
	}
	expect(t, call(t, fetch, args{"url": address, "offset": len(text)}), true, "outside the text")
	expect(t, call(t, fetch, args{"url": address, "offset": -1}), true, "outside the text")
}

func TestFetchFaults(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			for packed := gzip.NewWriter(w); r.Context().Err() == nil; packed.Flush() {
				_, _ = io.WriteString(packed, strings.Repeat("more\n", 100_000))
			}
		case "/stalled":
			fmt.Fprint(w, "the start")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/silent":
			<-r.Context().Done()
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/deep":
			fmt.Fprint(w, strings.Repeat("<div>", 100_000))
		default:
			http.NotFound(w, r)
		}
	})
	o := options(t)
	fetch := web.Tools(o)[0]
	expect(t, call(t, fetch, args{"url": address + "/endless"}), false, "limit of 5 MiB", "more\n")
	expect(t, call(t, fetch, args{"url": address + "/loop"}), true, "10 redirects")
	expect(t, call(t, fetch, args{"url": address + "/deep"}), true, "cannot be read")
	expect(t, call(t, fetch, args{"url": address + "/gone"}), true, "404 Not Found", "page not found")
	o.Timeout = 500 * time.Millisecond
	fetch = web.Tools(o)[0]
	expect(t, call(t, fetch, args{"url": address + "/stalled"}), false, "had not ended", "the start")
	expect(t, call(t, fetch, args{"url": address + "/silent"}), true, "no answer came")
}

func TestOnlyTheNamedURLAsks(t *testing.T) {
	// That these names lead to this machine shows only when they are looked up.
	byName := strings.NewReplacer("127.0.0.1", "app.test").Replace
	closed := byName(unreachable(t))
	open := byName(serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, closed, http.StatusFound) }))
	o := options(t)
	o.Guard.Lookup = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	var asked []string
	o.Approve = func(_ context.Context, hostport string) error {
		if asked = append(asked, "http://"+hostport); "http://"+hostport == closed {
			return errors.New("the person said no")
		}
		return nil
	}
	fetch := web.Tools(o)[0]
	for range 2 {
		expect(t, call(t, fetch, args{"url": open}), true, strings.TrimPrefix(closed, "http://")+" was blocked", "browser.allow_hosts")
	}
	expect(t, call(t, fetch, args{"url": closed}), true, "the person said no")
	if !slices.Equal(asked, []string{open, closed}) {
		t.Errorf("asked about %v", asked)
	}
}

func TestFilesStayInTheWorkspace(t *testing.T) {
	o := options(t)
	inside, outside, link := filepath.Join(o.Root, "a b.HTML"), filepath.Join(t.TempDir(), "b.txt"), filepath.Join(o.Root, "link")
	if err := errors.Join(os.WriteFile(inside, []byte("<h2>In</h2>"), 0o600), os.WriteFile(outside, []byte("out"), 0o600), os.Symlink(outside, link)); err != nil {
		t.Fatal(err)
	}
	fetch := web.Tools(o)[0]
	file := func(path string) args {
		return args{"url": "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	}
	if action, err := prepare(t, fetch, file(inside)); err != nil || !slices.Equal(action.Needs, []tool.Need{{Access: tool.Read, Target: inside}}) {
		t.Errorf("%v, %v", action.Needs, err)
	}
	expect(t, call(t, fetch, file(inside)), false, "## In")
	expect(t, call(t, fetch, file(o.Root)), true, "not a regular file")
	for _, path := range []string{outside, link, o.Root + "/%2e%2e/c.txt"} {
		expect(t, call(t, fetch, file(path)), true, "outside the workspace")
	}
}

func TestSearch(t *testing.T) {
	if tools := web.Tools(options(t)); len(tools) != 1 {
		t.Errorf("%d tools with no search set up", len(tools))
	}
	elsewhere := unreachable(t)
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
		isError    bool
	}{
		{"searxng", 200, `{"results":[{"url":"https://a.example","title":"A","content":"x <T>\ny"}],"unresponsive_engines":[]}`, "1. A\n   https://a.example\n   x <T> y", false},
		{"searxng", 200, `{"results":[]}`, "No results.", false},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["bing","timeout"]]}`, "bing timeout", true},
		{"searxng", 200, `<html>`, "web_search.url", true},
		{"searxng", 403, `Forbidden`, "search.formats", true},
		{"brave", 200, `{"type":"search","web":{"results":[{"url":"https://a.example","title":"A","description":"it&#x27;s"}]}}`, "1. A\n   https://a.example\n   it's", false},
		{"brave", 200, `{"type":"search"}`, "No results.", false},
		{"brave", 422, `{"type":"ErrorResponse","error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"bad"}}`, "web_search.api_key", true},
		{"brave", 429, `{}`, "too many searches", true},
		{"brave", 302, ``, "302 Found", true},
	} {
		o := options(t)
		o.Approve = nil
		o.Search = web.Search{Provider: c.provider, Key: func(context.Context) (string, error) { return "key", nil }}
		o.Search.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
			got := fmt.Sprint([]string{r.URL.Path, r.FormValue("q"), r.FormValue("format"), r.Header.Get("X-Subscription-Token")})
			if want := map[string]string{"searxng": "[/search a&b=c json ]", "brave": "[/ a&b=c  key]"}[c.provider]; got != want {
				t.Errorf("%s got %s, want %s", c.provider, got, want)
			}
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		tools := web.Tools(o)
		expect(t, call(t, tools[1], args{"query": "a&b=c"}), c.isError, c.want)
		expect(t, call(t, tools[0], args{"url": o.Search.URL}), true, "was blocked")
	}
}

func TestSearchNamesTheWrongSetting(t *testing.T) {
	for setting, search := range map[string]web.Search{
		"web_search.provider": {Provider: "other"},
		"web_search.url":      {Provider: "searxng"},
		"web_search.api_key":  {Provider: "brave", URL: unreachable(t)},
	} {
		o := options(t)
		o.Search = search
		expect(t, call(t, web.Tools(o)[1], args{"query": "a"}), true, setting)
	}
}
