package api

import "github.com/agent-code/agent-code/shared/trust"

// Beside an uploaded archive, SkillHeader carries the name that a release's tag stands for, and
// RevealHeader, in base64, the signed reveal that must be logged before the release.
const (
	SkillHeader  = "Agent-Code-Skill"
	RevealHeader = "Agent-Code-Reveal"
)

// NamingKey gives a namespace its naming key.
type NamingKey struct {
	Statement string          `json:"statement" doc:"The signed statement that holds the key's hash."`
	Key       trust.NamingKey `json:"key"`
}

// Withdrawals are appended to the log together or not at all.
type Withdrawals struct {
	Statements []string              `json:"statements" minItems:"1" maxItems:"1000"`
	Reasons    []trust.PrivateReason `json:"reasons,omitempty" maxItems:"1000" doc:"What the statements hold as hashes."`
}

// ReaderChange lets an account read a team's private skills, or ends that. It is not logged.
type ReaderChange struct {
	Nickname string `json:"nickname"`
	Reads    bool   `json:"reads"`
	// Removal is for an account that the log has in the team. Both changes are made, or neither.
	Removal string `json:"removal,omitempty" doc:"The signed statement that ends the account's role in the log."`
}
