package e2e

import "testing"

func TestADiffRunsUnlessItWouldPrintADeniedFile(t *testing.T) {
	c := newCoder(t)
	c.Write(".claude/settings.json", `{"permissions": {"deny": ["Read(./notes/private.md)"]}}`)
	c.Write("notes/private.md", "the plan is zanzibar\n")
	c.Write("main.go", "package old\n")
	c.git("init")
	c.git("add", ".")
	c.git("commit", "-m", "Start")
	c.Write("main.go", "package changed\n")
	const leftOut = " -- ':/!notes/private.md'"
	c.model.Append(modelCalls("$ git diff", "$ git diff HEAD | cat", "$ git show", "$ git show"+leftOut), modelSays("done"))
	c.auto("go").Want(t, 0)
	c.wantResults("+package changed", "+package changed", leftOut, "+package old")
	c.excludes(c.sent().Messages, "zanzibar")

	c.Write("notes/private.md", "the plan is still zanzibar\n")
	c.model.Append(modelCalls("$ git diff", "$ git diff"+leftOut), modelSays("done"))
	c.auto("go").Want(t, 0)
	c.wantResults(leftOut, "+package changed")
	c.excludes(c.sent().Messages, "zanzibar")
}

func TestADiffAsksBeforeItPrintsAGuardedFile(t *testing.T) {
	c := newCoder(t)
	c.Write(".envrc", "export DB_PASSWORD=zanzibar\n")
	c.Write(".npmrc", "engine-strict=true\n")
	c.git("init")
	c.git("add", ".")
	c.git("commit", "-m", "Start")
	c.git("rm", "-q", ".envrc")
	c.git("commit", "-m", "Remove it")
	c.Write(".npmrc", "engine-strict=false\n")
	c.model.Append(modelCalls("$ git show", "$ git log -p | grep PASS", "$ git add -A && git diff --cached", "$ git grep strict"), modelSays("done"))
	c.auto("go").Want(t, 0)
	c.wantResults("git would print .envrc", "git would print .envrc", "+engine-strict=false", "engine-strict")
	c.excludes(c.sent().Messages, "zanzibar")
}

func TestADiffAsksForTheSecretThatWasTakenOut(t *testing.T) {
	c := newCoder(t)
	c.Write(".npmrc", "//r.example/:_authToken=zanzibar\n")
	c.git("init")
	c.git("add", ".")
	c.git("commit", "-m", "Start")
	c.git("checkout", "-b", "other")
	c.Write(".npmrc", "save-exact=true\n")
	c.model.Append(modelCalls("$ git diff", "$ git stash && git show", "$ git diff nowhere", "$ git grep absent"), modelSays("done"))
	c.auto("go").Want(t, 0)
	c.wantResults("git would print .npmrc", "git could print .npmrc", "unknown revision", "exit status 1")
	c.excludes(c.sent().Messages, "zanzibar")
}
