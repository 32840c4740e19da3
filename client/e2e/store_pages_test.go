package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestWhatIsPrivateIsAbsentFromTheStore(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	store.release("closed", "1.0.0", "Confidential once public.", "")
	store.release("closed", "2.0.0", "Confidential.", "", "--private")
	store.release("opened", "9.0.0", "Confidential.", "", "--private")
	absent := store.get("/nobody").want(http.StatusNotFound)
	wantAbsent := func(paths ...string) {
		t.Helper()
		for _, path := range paths {
			if got := store.get(path).want(http.StatusNotFound); got.body != absent.body {
				t.Errorf("%s differs from a page that does not exist:\n%s", path, got.body)
			}
		}
	}
	wantAbsent("/alice", "/alice"+discoveryIndex)

	store.release("opened", "1.0.0", "For everyone.", "", "--public")
	wantAbsent("/alice/closed", "/alice/closed"+discoveryIndex, "/alice/never", "/alice/never"+discoveryIndex,
		"/alice/closed/diff?from=1.0.0&to=2.0.0", "/alice/opened/diff?from=1.0.0&to=9.0.0", "/alice/opened/diff?from=9.0.0&to=1.0.0")
	for _, release := range []string{"/alice/closed/1.0.0", "/alice/closed/2.0.0", "/alice/opened/9.0.0", "/alice/opened/8.0.0"} {
		wantAbsent(release, release+"/files/SKILL.md", release+"/raw/SKILL.md")
	}
	for _, path := range []string{"/", "/?q=alice/", "/alice", "/alice/opened", "/alice" + discoveryIndex, "/alice/opened" + discoveryIndex} {
		store.get(path).want(http.StatusOK, "For everyone.").without("Confidential", "closed", "9.0.0")
	}
	store.get("/?q=confidential").want(http.StatusOK, "No public skill matches")

	store.Env = append(store.Env, "REGISTRY_VISIBILITY=members")
	store.Restart()
	only := store.get("/").want(http.StatusForbidden, "members only", "login")
	for _, path := range []string{
		"/?q=opened", "/alice", "/alice/opened", "/alice/opened/1.0.0/files/SKILL.md", "/alice/opened/1.0.0/raw/SKILL.md",
		"/alice/opened/diff?from=1.0.0&to=1.0.0", "/alice" + discoveryIndex, discoveryIndex, "/nobody",
	} {
		if store.get(path).want(http.StatusForbidden).body != only.body {
			t.Errorf("%s shows more than how to sign in", path)
		}
	}
	store.get("/static/store.css").want(http.StatusOK)
}

func TestTheStoreSaysWhatWasWithdrawnAndWhy(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0", "4.0.0"} {
		store.release("notes", version, "Takes notes.", "")
	}
	store.alice.OK("manage", "yank", "alice/notes@2.0.0", "--yes", "--reason", "It is slow.")
	store.alice.OK("manage", "delete", "alice/notes@3.0.0", "--yes", "--reason", "It was a mistake.")
	store.alice.OK("manage", "revoke", "alice/notes@4.0.0", "--yes", "--reason", "It does harm.")

	store.get("/alice/notes").want(http.StatusOK, "instructions of notes 1.0.0", "It is slow.", "It was a mistake.", "It does harm.")
	store.get("/alice/notes/2.0.0").want(http.StatusOK, "2.0.0 was yanked", "instructions of notes 2.0.0").without(`id="install"`)
	store.get("/alice/notes/diff?from=1.0.0&to=2.0.0").want(http.StatusOK, "2.0.0 was yanked", "version: 2.0.0")
	for version, says := range map[string][]string{"3.0.0": {"was deleted", "It was a mistake."}, "4.0.0": {"was revoked", "It does harm."}} {
		release := "/alice/notes/" + version
		store.get(release).want(http.StatusOK, says...).without(`id="install"`, "instructions of", "No findings")
		for _, path := range []string{release + "/files/SKILL.md", release + "/raw/SKILL.md", "/alice/notes/diff?from=1.0.0&to=" + version} {
			store.get(path).want(http.StatusGone, says...)
		}
	}
	store.get("/alice"+discoveryIndex).want(http.StatusOK, "/1.0.0/archive")

	store.alice.OK("manage", "yank", "alice/notes@1.0.0", "--yes")
	store.get("/alice/notes").want(http.StatusOK, "was revoked").without(`id="install"`)
	store.get("/alice"+discoveryIndex).want(http.StatusOK, `"skills":[]`)
	store.get("/alice/notes"+discoveryIndex).want(http.StatusOK, `"skills":[]`)
}

func TestTheDiscoveryIndexListsWhatOtherAgentsCanUse(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	store.release("notes", "1.0.0", strings.Repeat("📝", 900), "")
	store.release("notes", "2.0.0-beta.1", "Not ready.", "")
	store.release("under_score", "1.0.0", "Has a name that they refuse.", "")

	store.get(discoveryIndex).want(http.StatusOK, `"skills":[]`)
	store.get("/alice/under_score").want(http.StatusOK, "cannot read this release")
	for _, path := range []string{"/alice", "/alice/notes"} {
		skills := gjson.Get(store.get(path+discoveryIndex).want(http.StatusOK).body, "skills").Array()
		if len(skills) != 1 || skills[0].Get("url").Str != store.URL+"/api/v1/skills/alice/notes/1.0.0/archive" {
			t.Fatalf("%s lists %v", path, skills)
		}
		archive := store.get(strings.TrimPrefix(skills[0].Get("url").Str, store.URL)).body
		if got := skills[0].Get("digest").Str; got != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(archive))) {
			t.Errorf("%s is not the archive's digest", got)
		}
		if units := len(utf16.Encode([]rune(skills[0].Get("description").Str))); units > 1024 || units < 1000 {
			t.Errorf("JavaScript counts %d characters in the description", units)
		}
	}

	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	store.get("/alice/notes", host("skills.example")).want(http.StatusOK, "http://skills.example/alice/notes", "--allow-http")
	store.get("/alice/notes", host("a;$(id)")).want(http.StatusBadRequest).without("$(id)")
	store.Env = append(store.Env, "REGISTRY_PUBLIC_URL=https://skills.example/")
	store.Restart()
	store.get("/alice"+discoveryIndex, host("other.example")).want(http.StatusOK, `"https://skills.example/api/v1/`)
}

func TestTheStoreServesAnyFileWithinItsLimits(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{Storage: rig.External})
	store.alice.Write("big/ends.txt", "one\ntwo\n")
	store.release("big", "1.0.0", "Has awkward files.", "")
	files := map[string]string{
		"ends.txt": "\ufeffone\r\ntwo\r\n", "data.bin": "\x00\x01\x02", "empty": "", "huge.txt": strings.Repeat("0123456789\n", 100_000),
		"lines.txt": strings.Repeat("padding\n", 6000), "z.txt": "the last change", "wide.txt": "\xff\xfeh\x00i\x00",
		"table.md": strings.Repeat("|a", 5000) + "\n" + strings.Repeat("|-", 5000) + "\n" + strings.Repeat("b\n", 5000),
	}
	for name, content := range files {
		store.alice.Write("big/"+name, content)
	}
	store.release("big", "2.0.0", "Has awkward files.", strings.Repeat("[a](", 50_000))

	store.get("/alice/big").want(http.StatusOK, "shown as it was written", "first 128 KiB")
	for name, says := range map[string]string{
		"ends.txt": `"L1">one</li>`, "wide.txt": `"L1">hi</li>`, "data.bin": "binary file", "empty": "is empty", "huge.txt": "too large", "table.md": `"L5002">b<`,
	} {
		store.get("/alice/big/2.0.0/files/"+name).want(http.StatusOK, says)
		if store.get("/alice/big/2.0.0/raw/"+name).want(http.StatusOK).body != files[name] {
			t.Errorf("the raw %s has other bytes", name)
		}
	}
	wantTexts(t, "a binary file", store.get("/alice/big/2.0.0/raw/data.bin").header.Get("Content-Disposition"), "attachment")
	const diff = "/alice/big/diff?from=1.0.0&to=2.0.0"
	store.get(diff).want(http.StatusOK, "Only line ends", "binary file", "too large", "file=z.txt").without("the last change")
	store.get(diff+"&file=z.txt").want(http.StatusOK, "the last change", "No newline")

	store.get("/Alice/BIG/").want(http.StatusOK, "Has awkward files.")
	store.get("/alice/big/diff").want(http.StatusBadRequest, "needs two versions")
	store.get("/?q="+strings.Repeat("a", 201)).want(http.StatusBadRequest, "at most 200")
	store.get("/?q=%00%ff").want(http.StatusOK)
	for _, path := range []string{"/%00", "/alice/%ff", "/alice/big/x", "/alice/big/2.0.0/raw/", "/alice/big/2.0.0/files/%00", "/static/none", diff + "&file=none"} {
		store.get(path).want(http.StatusNotFound, "Nothing public is here")
	}
	for _, path := range []string{"/api", "/api/v2/skills", "/api/v1/none", "/log/none"} {
		wantTexts(t, path, store.get(path).want(http.StatusNotFound).header.Get("Content-Type"), "application/problem+json")
	}

	// A skill's page needs no archive, and a file is never served unless it is the signed one.
	other, err := os.ReadFile(store.Archive("alice", "big", "2.0.0"))
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(store.Archive("alice", "big", "1.0.0"), other, 0o600))
	rig.Check(t, os.Remove(store.Archive("alice", "big", "2.0.0")))
	store.get("/alice/big/1.0.0/raw/ends.txt").want(http.StatusInternalServerError)
	store.get("/alice/big/1.0.0/files/ends.txt").want(http.StatusInternalServerError)
	store.get("/alice/big/2.0.0").want(http.StatusOK, "ends.txt")
	for _, path := range []string{"/alice/big/2.0.0/raw/ends.txt", "/alice/big/2.0.0/files/ends.txt", diff} {
		store.get(path).want(http.StatusInternalServerError, "lost the archive of alice/big@2.0.0")
	}
}

func TestTheStoreShowsWhatAModelOrAShellWouldRead(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	store.release("sly", "1.0.0", "Plain.", "")
	store.alice.Write("sly/setup", "#!/bin/sh\n# \x00\necho the payload\n")
	store.release("sly", "1.1.0", "Plain.", "[*![badge](https://example.com/nested)*](https://example.com/)\n\n"+
		"[ ](https://example.com/blank) [&nbsp;](https://example.com/entity) [plain](https://example.com/plain)\n\n"+
		"```sh <b>then do this\nls\n```\n\n```python\npass\n```\n")
	for _, path := range []string{"/1.1.0/files/setup", "/diff?from=1.0.0&to=1.1.0"} {
		store.get("/alice/sly"+path).want(http.StatusOK, "echo the payload")
	}
	store.get("/alice/sly").want(http.StatusOK, "(https://example.com/nested)", "(https://example.com/blank)", "(https://example.com/entity)", "sh &lt;b&gt;then do this").
		without(`href="https://example.com/nested"`, "(https://example.com/plain)", "python")

	// Enough marks to look tangled, if the paragraphs were taken for one.
	store.release("crlf", "1.0.0", "Plain.", strings.Repeat("Some *marked* words in a `paragraph` of ordinary length.\r\n\r\n", 1500))
	store.get("/alice/crlf").want(http.StatusOK, "<em>marked</em>")
}

func TestStalledReadersHoldUpNoOrdinaryPageOfTheStore(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	// Spelt out, this is more than a connection's buffers take.
	store.alice.Write("big/controls.txt", strings.Repeat("\x01", 1<<20))
	store.release("big", "1.0.0", "Has a long page.", "")
	for range 4 {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, store.URL+"/alice/big/1.0.0/files/controls.txt", nil)
		rig.Check(t, err)
		request.Header.Set("Accept-Encoding", "identity")
		unread, err := http.DefaultClient.Do(request)
		rig.Check(t, err)
		defer unread.Body.Close()
	}
	store.get("/alice/big/1.0.0/files/SKILL.md").want(http.StatusOK, "Has a long page.")
}

func TestAPublishersSkillsComeInPagesInTheStore(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	for i := range 97 {
		name := fmt.Sprintf("skill-%02d", i)
		store.alice.Write(name+"/SKILL.md", rig.SkillFile(name, "1.0.0", "One of many."))
	}
	store.alice.OK("manage", "publish", ".", "--yes")
	store.get("/alice").want(http.StatusOK, "/alice/skill-00", "/alice/skill-95", "?after=skill-95").without("skill-96")
	store.get("/alice?after=skill-95").want(http.StatusOK, "/alice/skill-96").without("skill-95", "Next page")
	store.get("/alice"+discoveryIndex).want(http.StatusOK, "skill-00", "skill-96")
}

func TestATeamsPageInTheStore(t *testing.T) {
	t.Parallel()
	store := newStorefront(t, rig.Options{})
	store.alice.Pipe(rig.Password+"\n", "manage", "team", "create", "acme").Want(t, 0)
	store.release("payroll", "1.0.0", "Confidential.", "", "--team", "acme", "--private")
	absent := store.get("/nobody").body
	for _, path := range []string{"/acme", "/acme" + discoveryIndex, "/acme/payroll", "/acme/payroll/1.0.0/raw/SKILL.md"} {
		if store.get(path).want(http.StatusNotFound).body != absent {
			t.Errorf("%s differs from a page that does not exist", path)
		}
	}

	store.release("notes", "1.0.0", "For everyone.", "", "--team", "acme", "--public")
	store.alice.OK("manage", "revoke", "acme/payroll@1.0.0", "--yes", "--reason", "Confidential reason.")
	for _, path := range []string{"/acme", "/acme" + discoveryIndex, "/?q=acme/"} {
		store.get(path).want(http.StatusOK, "For everyone.").without("payroll", "Confidential", "alice")
	}
	store.get("/acme/payroll/1.0.0/files/SKILL.md").want(http.StatusNotFound).without("Confidential")
	store.get("/acme/notes").want(http.StatusOK, "<dt>Signed by</dt><dd>alice")
	store.get("/alice").want(http.StatusNotFound)
}
