package doctor

import (
	"testing"
	"time"

	"github.com/agent-code/agent-code/shared/trust"
)

func TestOnlyATokenThatStillWorksCanBeTooOld(t *testing.T) {
	now := time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)
	year := func(n int) time.Time { return now.AddDate(n, 0, 0) }
	for _, c := range []struct {
		key  trust.MachineKey
		want string
	}{
		{trust.MachineKey{Scope: trust.ReadOnly, Added: now, Expires: year(1)}, ""},
		{trust.MachineKey{Scope: trust.ReadOnly, Added: now}, "never expires"},
		{trust.MachineKey{Scope: trust.ReadOnly, Added: year(-2), Expires: year(1)}, "was made on 2028-06-01, over a year ago"},
		{trust.MachineKey{Scope: trust.ReadOnly, Added: year(-2), Expires: year(-1)}, ""},
		{trust.MachineKey{Scope: trust.ReadOnly, Added: year(-2), Revoked: true}, ""},
		{trust.MachineKey{Added: year(-2)}, ""},
	} {
		if got := tokenFault(c.key, now); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.key, got, c.want)
		}
	}
}
