package adopt

import "testing"

func TestOnlyALogOrANotificationLeavesTheSandbox(t *testing.T) {
	for line, want := range map[string]bool{
		`jq -r '"\(.tool_input.command) - \(.tool_input.description // "none")"' >> ~/.claude/commands.log`: true,
		`echo "$(date) done" >> $HOME/agent.log`:                                                            true,
		`notify-send 'Agent' 'Done'`:                                                                        true,
		`osascript -e 'display notification "Done"'`:                                                        true,
		`osascript -e "display notification \"$(jq -r .prompt)\""`:                                          false,
		`~/.claude/hooks/format.sh`:                                                                         false,
		`make test && notify-send Done`:                                                                     false,
		`jq -r .tool_input.file_path | xargs cat >> ~/log`:                                                  false,
		`cat notes.txt >> ~/log`:                                                                            false,
		`cat >> hooks.log`:                                                                                  false,
		`git status >> ~/log`:                                                                               false,
		`echo 'Be brief.'`:                                                                                  false,
	} {
		if onlyLogsOrNotifies(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
