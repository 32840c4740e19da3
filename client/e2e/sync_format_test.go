package e2e

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/text/unicode/norm"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestSyncDumpOpensWithThePasswordAndNothingElse(t *testing.T) {
	t.Parallel()
	registry := rig.StartRegistry(t, rig.Options{})
	home := newLaptop(t, registry, "alice")
	home.Write("zebrafolder/walrusfile.txt", "narwhalcontent"+strings.Repeat(".", 600<<10))
	home.Dir = home.Path("zebrafolder")
	home.Write(home.skillFile("ocelotskill"), rig.SkillFile("ocelotskill", "1.0.0", "My own."))
	home.OK("skills", "disable", "ocelotskill")
	id := home.ask("axolotlprompt")
	home.Pipe(rig.Password+"\n"+nextPassword, "account", "password").Want(t, 0)
	home.OK("--resume", id, "-p", "/title pangolintitle")
	home.OK("chats", "handoff", id)
	home.OK("chats", "delete", home.ask("quokkadeleted"), "--yes")
	home.OK("sync")

	dump := registry.Dump()
	events := readDump(t, dump, "alice", nextPassword)
	plain, visible := fmt.Sprint(events), dump+registry.WholeLog()
	home.excludes(plain, "quokkadeleted", "scripted-key")
	content := base64.StdEncoding.EncodeToString([]byte("narwhalcontent."))
	for _, word := range []string{"zebrafolder", "walrusfile", content, "ocelotskill", "axolotlprompt", "pangolintitle", id} {
		home.includes(plain, word)
		if strings.Contains(visible, word) || strings.Contains(visible, hex.EncodeToString([]byte(word))) {
			t.Errorf("the operator can see %q", word)
		}
	}
	var read []string
	for eventID, event := range events {
		if gjson.Get(event, "chat").Str == id {
			read = append(read, eventID)
		}
	}
	exported := strings.Fields(strings.Trim(strings.NewReplacer(`"`, "", ",", " ").Replace(gjson.Get(home.export(id), "events.#.id").Raw), "[]"))
	home.equal(slices.Sorted(slices.Values(read)), slices.Sorted(slices.Values(exported)))
}

// readDump follows docs/sync.md, and uses none of the product's code. It returns events by id.
func readDump(t *testing.T, dump, nickname, password string) map[string]string {
	open := func(key, sealed []byte, associated string) []byte {
		aead, err := chacha20poly1305.NewX(key)
		rig.Check(t, err)
		plain, err := aead.Open(nil, sealed[1:25], sealed[25:], []byte(associated))
		if err != nil || sealed[0] != 1 {
			t.Fatalf("version %d: %v", sealed[0], err)
		}
		return plain
	}
	registryID := dumpedRows(dump, "log_head", "")[0]["registry_id"]
	owner := "agent-code account 1\n" + registryID + "\n" + nickname + "\n"
	stretched := argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(owner), 3, 64*1024, 4, 32)
	wrap, err := hkdf.Key(sha256.New, stretched, []byte(owner), "wrap", 32)
	rig.Check(t, err)
	var box struct {
		Sync struct {
			Naming  []byte
			Sealing [][]byte
		}
	}
	rig.Check(t, json.Unmarshal(open(wrap, []byte(dumpedRows(dump, "accounts", nickname)[0]["password_box"]), owner), &box))
	keys := map[string][]byte{}
	for _, key := range box.Sync.Sealing {
		sum := sha256.Sum256(append([]byte("agent-code sealing key 1\n"), key...))
		keys[string(sum[:8])] = key
	}
	name := func(text string) string {
		mac := hmac.New(sha256.New, box.Sync.Naming)
		mac.Write([]byte(text))
		return string(mac.Sum(nil))
	}

	parts := map[string][]string{}
	for _, row := range dumpedRows(dump, "records", nickname) {
		if row["sealed"] == `\N` {
			continue
		}
		plain := open(keys[row["sealing_key"]], []byte(row["sealed"]), "agent-code record 1\n"+registryID+"/"+nickname+"\n"+row["id"])
		event, index, count := hex.EncodeToString(plain[:32]), binary.BigEndian.Uint32(plain[32:]), binary.BigEndian.Uint32(plain[36:])
		chatEnd := 42 + binary.BigEndian.Uint16(plain[40:])
		if row["id"] != name(fmt.Sprintf("record\n%s\n%d", event, index)) || row["tag"] != name("chat\n" + string(plain[42:chatEnd]))[:16] {
			t.Errorf("record %s has the wrong id or tag", row["number"])
		}
		if parts[event] == nil {
			parts[event] = make([]string, count)
		}
		parts[event][index] = string(plain[chatEnd:])
	}
	events := map[string]string{}
	for id, pieces := range parts {
		if events[id] = strings.Join(pieces, ""); fmt.Sprintf("%x", sha256.Sum256([]byte(events[id]))) != id {
			t.Errorf("event %s is not its hash", id)
		}
	}
	return events
}

// dumpedRows reads an account's rows of a table from pg_dump's text, with bytea decoded.
func dumpedRows(dump, table, nickname string) (rows []map[string]string) {
	_, block, _ := strings.Cut(dump, "COPY public."+table+" (")
	header, block, _ := strings.Cut(block, ") FROM stdin;\n")
	block, _, _ = strings.Cut(block, "\n\\.\n")
	for line := range strings.SplitSeq(block, "\n") {
		row, values := map[string]string{}, strings.Split(line, "\t")
		for i, column := range strings.Split(header, ", ") {
			row[column] = values[i]
			if digits, isBytes := strings.CutPrefix(values[i], `\\x`); isBytes {
				decoded, _ := hex.DecodeString(digits)
				row[column] = string(decoded)
			}
		}
		if row["nickname"] == nickname {
			rows = append(rows, row)
		}
	}
	return rows
}
