package permission_test

import (
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

func TestARememberedAnswerHoldsForOneOrigin(t *testing.T) {
	from := func(origin string) []tool.Need {
		return []tool.Need{{Access: tool.Code, Target: "gh*", Origin: origin}}
	}
	policy := permission.Policy{Mode: permission.Ask}
	saved := policy.Decide("issues", from("alice")).Rules[0].String()
	for _, earlier := range []string{`skill(gh\*)`, saved} {
		if bound := permission.BindToOrigin(earlier, func(string) string { return "alice" }); bound != saved {
			t.Errorf("%s is bound as %s, want %s", earlier, bound, saved)
		}
	}
	var err error
	if policy.Allow, err = permission.ParseSaved(saved); err != nil {
		t.Fatal(err)
	}
	for origin, want := range map[string]permission.Verdict{"alice": permission.Allowed, "zed": permission.MustAsk} {
		if got := policy.Decide("issues", from(origin)).Verdict; got != want {
			t.Errorf("the verdict on %s's is %v, want %v", origin, got, want)
		}
	}
}

func TestAnUncheckedCallAsksInEveryMode(t *testing.T) {
	for _, mode := range []permission.Mode{permission.Plan, permission.Ask, permission.Auto, permission.Bypass} {
		decision := permission.Policy{Mode: mode}.Decide("read", []tool.Need{{Access: tool.Unchecked, Target: "was not checked"}})
		if decision.Verdict != permission.MustAsk || decision.Rules != nil {
			t.Errorf("in %s: %+v", mode, decision)
		}
	}
}
