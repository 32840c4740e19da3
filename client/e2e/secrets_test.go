//go:build linux

package e2e

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/shared/scan"
)

// randomLooking gives up to 80 letters and digits that the scanner takes for a generator's.
func randomLooking(seed, length int) string {
	sum := sha512.Sum512(fmt.Append(nil, seed))
	return strings.NewReplacer("+", "p", "/", "s").Replace(base64.StdEncoding.EncodeToString(sum[:]))[:length]
}

func madeUpToken() string { return "gh" + "p_" + randomLooking(1, 36) }

func madeUpPEM(label string) string {
	return fmt.Sprintf("-----BEGIN %s-----\n%s\n%s\n-----END %[1]s-----\n",
		label, randomLooking(2, 64), randomLooking(3, 64))
}

// filesHolding lists the files below dir that have text in them.
func filesHolding(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	rig.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), text) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

// writeSecretFiles returns the names of the guarded ones. Each has the word "shared" in it.
func (c *coder) writeSecretFiles() []string {
	key := madeUpPEM("PRIVATE" + " KEY")
	account, _ := json.Marshal(map[string]string{"type": "service_account", "private_key": key, "id": "shared"})
	c.Write("deploy_key", "shared\n"+key)
	c.Write("account.json", string(account))
	c.Write("deploy.sh", "# shared\r\nexport T="+madeUpToken()+"\r\n")
	c.Write(".envrc", "shared")
	c.Write(".npmrc", "shared")
	c.Write("ca.pem", "shared\n"+madeUpPEM("CERTIFICATE"))
	return []string{"deploy_key", "account.json", "deploy.sh", ".envrc", ".npmrc"}
}

func TestLinesOfAKeyAreMaskedWithoutItsFirst(t *testing.T) {
	c := newCoder(t)
	key := madeUpPEM("PRIVATE" + " KEY")
	c.Write("chart/values.yaml", "key: |\n  "+strings.ReplaceAll(key, "\n", "\n  ")+"\n")
	c.Write("tls_test.go", "package tls\nconst key = `"+key+"`\n")
	certificate := randomLooking(4, 64)
	c.Write("ca.crt", "-----BEGIN CERTIFICATE-----\n"+certificate+"\n-----END CERTIFICATE-----\n")
	c.git("init")
	c.git("add", ".")
	c.git("commit", "-m", "Start")
	c.Write("chart/values.yaml", c.Read("chart/values.yaml")+"replicas: 2\n")
	const masked = "[masked private key"
	c.model.Append(modelCalls("$ grep -rnv -e - .", "$ git diff", "$ sed -n 3p tls_test.go | cut -c1-50", "$ git add tls_test.go", "$ wc -l chart/*"))
	c.model.Append(modelSays("done"))
	c.auto("go")
	c.includes(c.wantResults(masked, masked, masked, "no output", "values.yaml")[0], certificate)
	c.excludes(c.sent().Messages, randomLooking(2, 40), randomLooking(3, 40))
}

func TestSecretsInFilesAreGuardedByContent(t *testing.T) {
	c := newCoder(t)
	for _, name := range c.writeSecretFiles() {
		c.model.Append(modelCalls(`read {"path":"`+name+`"}`, "$ cat "+name, `grep {"pattern":".","path":"`+name+`"}`))
		c.model.Append(modelSays("done"))
		c.auto("go")
		c.wantResults("may hold secrets", "may hold secrets", "may hold secrets")
	}

	c.model.Append(modelCalls(`read {"path":"ca.pem"}`, `grep {"pattern":"shared"}`), modelSays("done"))
	c.auto("go")
	found := c.wantResults("BEGIN CERTIFICATE", "ca.pem:1:shared")[1]
	c.includes(found, "Skipped 3 files with secrets", "deploy_key")
	c.equal(strings.Count(found, "shared"), 1)

	c.model.Append(modelCalls(`read {"path":"deploy.sh"}`), modelSays("done"))
	c.auto("go", "--allow", "read(deploy.sh)")
	c.wantResults("export T=" + madeUpToken())
}

func TestSecretsStayOutOfAHandoff(t *testing.T) {
	c := newCoder(t)
	c.git("init")
	c.Write("deploy.sh", "true\n")
	c.git("add", ".")
	c.git("commit", "-m", "first")
	c.git("update-ref", "refs/remotes/origin/main", "HEAD")
	guarded := c.writeSecretFiles()
	run := c.OK("-p", "/handoff").Want(t, 0, "1 file")
	c.includes(run.Stderr, guarded...)
	id := rig.JSON[[]struct{ ID string }](c.Machine, "chats", "list")[0].ID
	exported := c.OK("chats", "export", id).Stdout
	c.includes(exported, "ca.pem")
	c.excludes(exported, guarded...)
}

func TestSecretsThatToolsPrintAreMaskedAndNeverWrittenBack(t *testing.T) {
	c := newPythonCoder(t)
	token, marker := madeUpToken(), scan.Mask(madeUpToken())
	// The halves are apart, so that no file, call or variable has the token.
	c.Setenv("HALF", token[:20])
	c.Setenv("REST", token[20:])
	c.Write(c.skillPath("teller/SKILL.md"), rig.SkillFile("teller", "1.0.0", "Tells."))
	c.Write(c.skillPath("teller/skill.py"), toolSource("tell",
		"import os", `token = os.environ["HALF"] + os.environ["REST"]`, `return token + " " * 59925 + token`))
	c.Write("notes.md", "A marker reads [masked KIND DIGITS].\nOnce: "+marker+"\n")
	c.model.Append(
		modelCalls("$ echo $HALF$REST; seq 20000; echo $HALF$REST; false", "tell {}", `read {"path":"notes.md"}`),
		modelCalls(
			fmt.Sprintf(`write {"path":"config","content":"T=%s"}`, marker),
			fmt.Sprintf(`patch {"patch":"*** Begin Patch\n*** Add File: config\n+T=%s\n*** End Patch"}`, marker),
			fmt.Sprintf(`edit {"path":"notes.md","old_string":"Once","new_string":"%s"}`, marker),
			"$ echo '"+marker+"' > config",
			fmt.Sprintf(`tell {"what":["%s"]}`, marker),
			fmt.Sprintf(`edit {"path":"notes.md","old_string":"Once: %s","new_string":"Seen: %[1]s"}`, marker),
			`write {"path":"docs.md","content":"Such as [masked GitHub token 0123456789]."}`,
		),
		modelSays("done"))
	stream := c.auto("go", "--output-format", "stream-json").Stdout
	const refusal = "stands for a secret"
	c.wantResults(marker, marker, "Once", refusal, refusal, refusal, refusal, refusal, "Edited", "Created")
	c.equal(c.has("config"), false)

	c.OK("--permission-mode", "auto", "-p", "!echo $HALF$REST").Want(t, 0, marker)
	c.excludes(stream+string(c.sent().Body), token[4:20], token[20:])
	c.equal(filesHolding(t, c.Data, token[4:20]), "[]")
	c.equal(len(filesHolding(t, filepath.Join(c.Data, "output"), marker)), 1)
}

func TestSecretsAProjectLetsThroughOnlyOnceTrusted(t *testing.T) {
	c := newPythonCoder(t)
	c.Setenv("GH_PAT", "made-up")
	c.Write("agent_config.json", `{"sandbox": {"env": ["GH_PAT"]}}`)
	c.Write(c.skillPath("teller/SKILL.md"), rig.SkillFile("teller", "1.0.0", "Tells."))
	c.Write(c.skillPath("teller/skill.py"), toolSource("tell", "import os", `return os.environ["GH_PAT"]`))
	try := func(want string) {
		c.model.Append(modelCalls("$ printenv GH_PAT", "tell {}"), modelSays("done"))
		c.auto("go")
		c.wantResults(want, want)
	}
	try("withheld as secret: GH_PAT. If that is the cause, ask the person to add the name to the setting sandbox.env")
	c.excludes(string(c.sent().Body), "made-up")
	c.OK("config", "trust", "--yes").Want(t, 0, `sandbox.env = ["GH_PAT"]`)
	try("made-up")
	refused := c.Run("config", "set", "sandbox.env", "GH_PAT=made-up").Want(t, 1, "names of variables")
	c.excludes(refused.Stderr, "made-up")
}
