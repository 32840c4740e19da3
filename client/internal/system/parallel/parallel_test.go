package parallel_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/parallel"
)

func TestResultsKeepTheirOrder(t *testing.T) {
	all := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	for count := range len(all) + 1 {
		if got := strings.Join(parallel.Map(all[:count], strconv.Itoa), ""); got != "123456789"[:count] {
			t.Errorf("%d items gave %q", count, got)
		}
	}
}
