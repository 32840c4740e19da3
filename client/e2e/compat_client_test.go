package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

var keepClient = flag.String("client.keep", "", "save machines of this build in testdata/clients, as `VERSION`.zip")

// earlierClient says what is in a saved machine. Beside it are home/, work/, and a backup of its registry.
type earlierClient struct {
	// Root is the folder that held home/ and work/.
	Root string
	// Exports has each chat by its id, as that version exported it.
	Exports map[string]string
	Latest  string
	// Waiting counts the events of the last task, which was done offline.
	Waiting int64
}

// The saved files name their registry, so it has one address wherever it listens. It is its own proxy.
const earlierRegistry = "http://registry.test"

func laptopBehindProxy(t *testing.T, registry *rig.Registry) laptop {
	c := &coder{Machine: rig.NewMachine(t, nil), t: t}
	c.Setenv("HTTP_PROXY", registry.URL)
	c.model = c.Model()
	return laptop{c}
}

// Never change or remove a saved machine: people have folders like it.
func TestAMachineOfEachEarlierVersionOpensWhole(t *testing.T) {
	t.Parallel()
	if *keepClient != "" {
		saveClient(t, filepath.Join("testdata", "clients", *keepClient+".zip"))
	}
	saved, _ := filepath.Glob(filepath.Join("testdata", "clients", "*.zip"))
	if len(saved) == 0 {
		t.Fatal("there is no saved machine")
	}
	for _, path := range saved {
		t.Run(filepath.Base(path), func(t *testing.T) { openClient(t, path) })
	}
}

func openClient(t *testing.T, path string) {
	registry := rig.StartRegistry(t, rig.Options{})
	registry.Stop()
	l := laptopBehindProxy(t, registry)
	was := unpackClient(l, path)

	l.equal(l.get("#", "chats", "list"), len(was.Exports))
	for id, export := range was.Exports {
		l.equal(gjson.Get(l.export(id), "[title,events.#.id]"), gjson.Get(export, "[title,events.#.id]"))
	}
	l.OK("chats", "search", "quince").Want(t, 0, "Über jam")
	l.OK("config", "get").Want(t, 0, "accept-edits", "shell(rm *)", earlierRegistry)
	l.OK("manage", "verify").Want(t, 0, "letters", "counter", "mail")
	l.equal(l.get(`#(name=="mail").range`, "manage", "list", "--project"), "^1")
	l.OK("undo", "--yes")
	l.equal(l.Read("recipe.txt"), "apples\n")
	l.equal(l.get("waiting", "sync", "status"), was.Waiting)

	registry.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	restore := l.Command(rig.Binary("agent-registry"), "restore", "--data", registry.Data, l.Path("../registry.backup"))
	restore.Env = registry.Env
	rig.Start(t, restore).Wait().Want(t, 0)
	registry.Restart()
	before := rig.Query[int](registry, "SELECT count(*) FROM records")
	l.OK("sync")
	l.equal(rig.Query[int](registry, "SELECT count(*) FROM records")-before, was.Waiting)
	// The copy of the log is used as it is, and not fetched again.
	l.OK("manage", "outdated")
	requests := registry.WholeLog()
	l.includes(requests, "/log/checkpoint")
	l.excludes(requests, "/log/tile")
	l.OK("manage", "audit")
	lock := l.Read("agent-code.lock")
	rig.Check(t, os.RemoveAll(l.Path(".agents")))
	l.OK("manage", "install", "--frozen")
	l.equal(l.Read("agent-code.lock"), lock)
	l.OK("manage", "publish", filepath.Join(l.Data, "skills", "letters"), "--version", "9.0.0")

	l.equal(l.ask("And now?", "--continue"), was.Latest)
	l.includes(l.sent().Messages, "quince", "recipe.txt")
	agentUses(t, l.Machine, "letters", "Yours faithfully")

	second := laptopBehindProxy(t, registry)
	second.signInBehindProxy()
	l.OK("sync")
	second.OK("sync")
	l.equal(second.export(was.Latest), l.export(was.Latest))
	l.equal(second.get("#", "chats", "list"), l.get("#", "chats", "list"))
}

func (l laptop) signInBehindProxy() {
	l.Pipe(rig.Password+"\n", "login", "alice", "--create", "--password-stdin", "--registry", earlierRegistry, "--allow-http").Want(l.t, 0)
	l.OK("sync", "on")
}

// unpackClient gives the new folders the names of the old, wherever those are spelled out or hashed.
func unpackClient(l laptop, path string) (was earlierClient) {
	archive, err := zip.OpenReader(path)
	rig.Check(l.t, err)
	defer archive.Close()
	about, err := fs.ReadFile(archive, "about.json")
	rig.Check(l.t, err)
	rig.Check(l.t, json.Unmarshal(about, &was))
	root := filepath.Dir(l.Home)
	oldWork, newWork := sha256.Sum256([]byte(was.Root+"/work")), sha256.Sum256([]byte(l.Dir))
	spell := hex.EncodeToString
	rename := strings.NewReplacer(spell(oldWork[:12]), spell(newWork[:12]), spell(oldWork[:8]), spell(newWork[:8]))
	for _, file := range archive.File {
		if file.Mode().IsDir() {
			continue
		}
		content, err := fs.ReadFile(archive, file.Name)
		rig.Check(l.t, err)
		if filepath.Ext(file.Name) == ".json" {
			content = bytes.ReplaceAll(content, []byte(was.Root), []byte(root))
		}
		target := filepath.Join(root, rename.Replace(file.Name))
		l.Write(target, string(content))
		rig.Check(l.t, os.Chmod(target, file.Mode()))
	}
	return was
}

func saveClient(t *testing.T, path string) {
	registry := rig.StartRegistry(t, rig.Options{})
	l := laptopBehindProxy(t, registry)
	for key, value := range map[string]string{"sandbox.kind": "none", "permission_mode": "accept-edits", "permissions.deny": "shell(rm *)"} {
		l.OK("config", "set", key, value)
	}
	l.signInBehindProxy()
	skills, err := filepath.Abs(filepath.Join("testdata", "skills"))
	rig.Check(t, err)
	l.OK("manage", "publish", skills)
	l.OK("manage", "install", "alice/letters", "alice/counter")
	l.OK("manage", "install", "--project", "alice/letters@^1", "--as", "mail")

	l.OK("chats", "delete", l.ask("Forget this."), "--yes")
	l.ask("Say hello.")
	was := earlierClient{Root: filepath.Dir(l.Home), Latest: l.ask("How is quince cooked?"), Exports: map[string]string{}}
	l.OK("--continue", "-p", "/title Über jam")
	l.OK("sync")
	backup := l.Command(rig.Binary("agent-registry"), "backup", "--data", registry.Data, l.Path("../registry.backup"))
	backup.Env = registry.Env
	rig.Start(t, backup).Wait().Want(t, 0)

	registry.Stop()
	l.Write("recipe.txt", "apples\n")
	l.model.Append(modelCalls("$ echo pears >> recipe.txt"), modelSays("Added."))
	l.auto("Add pears.", "--continue")
	for _, id := range gjson.Parse(l.get("#.id", "chats", "list")).Array() {
		was.Exports[id.Str] = l.export(id.Str)
	}
	if was.Waiting = gjson.Parse(l.get("waiting", "sync", "status")).Int(); was.Waiting == 0 {
		t.Fatal("nothing is waiting")
	}
	about, err := json.MarshalIndent(was, "", "  ")
	rig.Check(t, err)
	l.Write("../about.json", string(about))

	zipFolder(t, was.Root, path)
}

// zipFolder never replaces a file.
func zipFolder(t *testing.T, folder, path string) {
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	rig.Check(t, err)
	archive := zip.NewWriter(file)
	rig.Check(t, archive.AddFS(os.DirFS(folder)))
	rig.Check(t, archive.Close())
	rig.Check(t, file.Close())
}
