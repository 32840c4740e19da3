package e2e

import (
	"encoding/hex"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// wantOneError checks for status 1, one error, and nothing on standard output.
func wantOneError(t *testing.T, result rig.Result, texts ...string) {
	t.Helper()
	result.Want(t, 1, texts...)
	if result.Stdout != "" || strings.Count("\n"+result.Stderr, "\nerror: ") != 1 {
		t.Errorf("want one error from %s", result)
	}
}

func TestCommonMishapsEachGetOneMessageWithTheNextStep(t *testing.T) {
	t.Parallel()
	registry := rig.StartRegistry(t, rig.Options{})
	alice := rig.NewMachine(t, registry)
	alice.Login("alice")
	alice.Write("hello/SKILL.md", rig.SkillFile("hello", "1.0.0", "Says hello."))

	wantOneError(t, alice.Pipe("not her password", "login", "alice", "--password-stdin"), "wrong password for alice", "account recover alice")
	alice.OK("whoami")

	wantOneError(t, alice.Run("-p", "Hello"), "API key", "OPENAI_API_KEY")

	bob := rig.NewMachine(t, registry)
	bob.Setenv("AGENT_CODE_SECRET_STORE", "")
	wantOneError(t, bob.Pipe(rig.Password, "login", "bob", "--create", "--password-stdin"), "keyring", "config set secret_store file")
	if accounts := rig.Query[int](registry, `SELECT count(*) FROM accounts`); accounts != 1 {
		t.Error("an account was created whose keys could not be kept")
	}
	bob.OK("config", "set", "secret_store", "file")
	bob.Login("bob")

	registry.Stop()
	for _, command := range []string{"manage search hello", "manage install alice/hello", "manage publish hello", "login alice --password-stdin"} {
		wantOneError(t, alice.Run(strings.Fields(command)...), "cannot reach the registry at "+registry.URL, "Check that it is running")
	}
	alice.OK("whoami").Want(t, 0, "alice", "was not checked")
	alice.OK("logout").Want(t, 0, "not revoked")
}

func TestAPasswordIsTheSameHoweverItIsSavedAndIsKeptNowhere(t *testing.T) {
	t.Parallel()
	registry := rig.StartRegistry(t, rig.Options{})
	alice := rig.NewMachine(t, registry)
	const password = "caf\u00e9 au lait 123"
	created := alice.Pipe(password, "login", "alice", "--create", "--password-stdin").Want(t, 0)
	alice.Pipe("\ufeffcafe\u0301 au lait １２３\r\n", "login", "alice", "--password-stdin").Want(t, 0)

	kept := registry.Dump() + registry.WholeLog()
	for name := range rig.Files(t, alice.Home) {
		kept += alice.Read(filepath.Join(alice.Home, name))
	}
	_, code, _ := strings.Cut(created.Stdout, "Recovery code: ")
	for _, secret := range []string{password, strings.Fields(code)[0]} {
		if strings.Contains(kept, secret) || strings.Contains(kept, hex.EncodeToString([]byte(secret))) {
			t.Errorf("%q is stored", secret)
		}
	}
	if live := rig.Query[int](registry, `SELECT count(*) FROM account_keys`); live != 1 {
		t.Errorf("signing in twice on one machine left %d live keys", live)
	}
}

func TestKeysGoToARealKeyring(t *testing.T) {
	t.Parallel()
	session, daemon := rig.Need(t, "dbus-run-session"), rig.Need(t, "gnome-keyring-daemon")
	rig.Need(t, "secret-tool")
	alice := rig.NewMachine(t, rig.StartRegistry(t, rig.Options{}))
	alice.Setenv("AGENT_CODE_SECRET_STORE", "")
	alice.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	alice.Write("keyring.sh", `set -e
printf unlock | "$1" --foreground --unlock --components=secrets >/dev/null 2>&1 &
trap "kill $!; wait" EXIT
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q org.freedesktop.secrets; do sleep 0.05; done
count() { secret-tool search --all service agent-code 2>/dev/null | grep -c '^secret = ' || true; }
echo "$2" | agent-code login alice --create --password-stdin
agent-code whoami
echo "signed in: $(count)"
agent-code logout
echo "signed out: $(count)"
`)
	rig.Start(t, alice.Command(session, "sh", "keyring.sh", daemon, rig.Password)).Wait().Want(t, 0, "with machine key", "signed in: 1\n", "signed out: 0\n")
	for name := range rig.Files(t, alice.Home) {
		if filepath.Base(name) == "secrets.json" {
			t.Errorf("secrets went to %s", name)
		}
	}
}

func TestPlainHTTPToAnotherMachineNeedsAllowHTTP(t *testing.T) {
	t.Parallel()
	// The proxy stands for the network: it leads every name to the registry.
	network := httptest.NewServer(rig.ProxyTo(t, rig.StartRegistry(t, rig.Options{}).URL))
	defer network.Close()
	alice := rig.NewMachine(t, nil)
	alice.Setenv("HTTP_PROXY", network.URL)
	login := []string{"login", "alice", "--create", "--password-stdin", "--registry", "http://skills.test"}
	wantOneError(t, alice.Pipe(rig.Password, login...), "plain HTTP", "--allow-http")
	alice.Pipe(rig.Password, append(login, "--allow-http")...).Want(t, 0)
	alice.OK("whoami").Want(t, 0, "alice at http://skills.test")
}

func TestAPrivateAuthorityNeedsCAFile(t *testing.T) {
	t.Parallel()
	front := httptest.NewUnstartedServer(rig.ProxyTo(t, rig.StartRegistry(t, rig.Options{}).URL))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	alice := rig.NewMachine(t, nil)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	alice.Write("ca.pem", "\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n"))
	alice.Write("notes.txt", "no certificate")

	login := []string{"login", "alice", "--create", "--password-stdin", "--registry", front.URL}
	wantOneError(t, alice.Pipe(rig.Password, login...), "certificate", "--ca-file")
	wantOneError(t, alice.Pipe(rig.Password, append(login, "--ca-file", "notes.txt")...), "holds no certificate")
	alice.Pipe(rig.Password, append(login, "--ca-file", "ca.pem")...).Want(t, 0)

	alice.Dir = alice.Path("elsewhere")
	rig.Check(t, os.Mkdir(alice.Dir, 0o700))
	if result := alice.OK("whoami"); result.Stderr != "" {
		t.Errorf("the authority was not remembered: %s", result)
	}
}
