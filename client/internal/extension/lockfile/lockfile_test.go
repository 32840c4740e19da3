package lockfile_test

import (
	"crypto/ed25519"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/extension/lockfile"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func logKey() string {
	return trust.NewLogSigner(trust.RegistryID(strings.Repeat("a", 32)), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))).Key().String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// saved is the text of a lock file with releases, written as name@version.
func saved(t *testing.T, releases ...string) string {
	return edited(t, "", releases...)
}

// edited is text after pinning each name@version, and removing each bare name.
func edited(t *testing.T, before string, releases ...string) string {
	root := t.TempDir()
	if before != "" {
		check(t, os.WriteFile(filepath.Join(root, lockfile.Name), []byte(before), 0o644))
	}
	file, err := lockfile.Read(root)
	check(t, err)
	for _, release := range releases {
		name, version, pins := strings.Cut(release, "@")
		if !pins {
			file.Delete(skill.Name(name))
			continue
		}
		file.Put(lockfile.Entry{Checkpoint: "seen\n", Pin: library.Pin{
			Name: skill.Name(name), Ref: "alice/" + name, Version: skill.Version(version), Range: ">=1",
			Digest: bundle.Manifest{{Path: release}}.Digest(), Registry: "https://skills.example.com", LogKey: logKey(),
		}})
	}
	check(t, file.Save())
	text, err := os.ReadFile(filepath.Join(root, lockfile.Name))
	check(t, err)
	return string(text)
}

// pinnedBy lists the releases of a lock file's text, or says what is wrong with it.
func pinnedBy(t *testing.T, text string) string {
	root := t.TempDir()
	check(t, os.WriteFile(filepath.Join(root, lockfile.Name), []byte(text), 0o644))
	file, err := lockfile.Read(root)
	if err != nil {
		return err.Error()
	}
	entries, err := file.Entries()
	if err != nil {
		return err.Error()
	}
	var releases []string
	for _, entry := range entries {
		releases = append(releases, fmt.Sprint(entry.Name, "@", entry.Version))
	}
	return strings.Join(releases, " ")
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	clean := saved(t, "b@1.0.0", "a@1.0.0", "b@2.0.0")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	check(t, err)
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": wide, "twice": clean + clean,
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"conflict": "<<<<<<< ours\n" + saved(t, "a@1.0.0") + "||||||| base\n" + saved(t, "b@1.0.0") + "=======\n" + saved(t, "b@2.0.0") + ">>>>>>> theirs\n",
	} {
		if got := pinnedBy(t, text); got != "a@1.0.0 b@2.0.0" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	clean := saved(t, "a@1.0.0")
	with := func(from, to string) string { return strings.Replace(clean, from, to, 1) }
	for _, test := range [][2]string{
		{"", "is empty"},
		{"<html>\n", "line 1: it is not an entry"},
		{clean[:len(clean)/2], "line 4: it is not an entry"},
		{with(`"format":1`, `"format":2`), "newer agent-code"},
		{with(`"name":"a"`, `"name":"../a"`), "not a skill name"},
		{with("alice/a", "a"), "not publisher/name"},
		{with(">=1", "$(reboot)"), "not a version or a range"},
		{with(`"checkpoint"`, `"agents":["../x"],"checkpoint"`), "not an agent"},
		{with("https://", "file://"), "line 4"},
		{with(logKey(), "key"), "line 4"},
		{clean + saved(t, "a@2.0.0"), "pins a twice"},
		{strings.Repeat(clean, 5001), "more than 5000"},
		{strings.Repeat("\n", 8<<20+1), "at most 8 MiB"},
	} {
		if got := pinnedBy(t, test[0]); !strings.Contains(got, test[1]) {
			t.Errorf("got %q, want %q", got, test[1])
		}
	}
}

func TestGitMergesWhatTwoBranchesDidToDifferentSkills(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		base := saved(t)
		// Each merge is the base of the next, with all that the earlier ones left in it.
		for round := range 8 {
			var sides [2][]string
			for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
				side := random.IntN(2)
				switch random.IntN(3) {
				case 0:
					sides[side] = append(sides[side], name)
				case 1:
					sides[side] = append(sides[side], fmt.Sprintf("%s@%d.0.0", name, round))
				}
			}
			merged := union(t, base, edited(t, base, sides[0]...), edited(t, base, sides[1]...))
			want := pinnedBy(t, edited(t, base, slices.Concat(sides[0], sides[1])...))
			if got := pinnedBy(t, merged); got != want {
				t.Fatalf("from %q, merging %v gives %q, want %q", pinnedBy(t, base), sides, got, want)
			}
			base = merged
		}
	}
}

func union(t *testing.T, base, ours, theirs string) string {
	cmd := exec.Command("git", "merge-file", "--union", "--stdout", "ours", "base", "theirs")
	cmd.Dir = t.TempDir()
	for name, text := range map[string]string{"base": base, "ours": ours, "theirs": theirs} {
		check(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o644))
	}
	merged, err := cmd.Output()
	check(t, err)
	return string(merged)
}

func TestARemovedSkillLeavesNoNameAndComesBackToItsPlace(t *testing.T) {
	both := saved(t, "merger-plan@1.0.0", "notes@1.0.0")
	without := edited(t, both, "merger-plan")
	if strings.Contains(without, "merger") || edited(t, without, "merger-plan@1.0.0") != both {
		t.Errorf("got %s", without)
	}
}

func TestAnEditLeavesEveryOtherLineWhereItIs(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, lockfile.Name)
	merged := saved(t, "c@1.0.0") + "# Ask before changing these.\n"
	rest := saved(t, "a@1.0.0", "b@1.0.0", "c@2.0.0")
	check(t, os.WriteFile(path, []byte(merged+rest), 0o644))
	file, err := lockfile.Read(root)
	check(t, err)
	first, _ := file.Find("c")
	first.Checkpoint = "later\n"
	file.Put(first)
	file.Delete("a")
	check(t, file.Save())
	gone := regexp.MustCompile(`.*"name":"[ac]".*\n`)
	if text, _ := os.ReadFile(path); string(text) != merged+gone.ReplaceAllString(rest, "") {
		t.Errorf("got %s", text)
	}
}

func TestGitIsToldOnceAndNeverThroughALink(t *testing.T) {
	root, other := t.TempDir(), t.TempDir()
	path := filepath.Join(root, ".gitattributes")
	check(t, os.WriteFile(path, []byte("*.png binary\r\n* text=auto"), 0o644))
	for _, want := range []bool{true, false} {
		if changed, err := lockfile.TellGit(root); changed != want || err != nil {
			t.Fatalf("changed: %t, %v", changed, err)
		}
	}
	if text, _ := os.ReadFile(path); string(text) != "*.png binary\r\n* text=auto\r\n/agent-code.lock merge=union\r\n/.agents/skills/** -text\r\n" {
		t.Errorf("got %q", text)
	}
	check(t, os.Symlink(path, filepath.Join(other, ".gitattributes")))
	check(t, os.Symlink(path, filepath.Join(other, lockfile.Name)))
	_, readErr := lockfile.Read(other)
	if _, err := lockfile.TellGit(other); err == nil || readErr == nil {
		t.Errorf("links were followed: %v, %v", err, readErr)
	}
}
