package protocol

import "time"

// Job is a command that has been left running in a chat, such as a server. It ends when the chat is closed.
type Job struct {
	ID      int       `json:"id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	// State is "running", "finished", or why it has failed.
	State string `json:"state"`
	// Output has its last lines, masked, if Jobs was asked for this one alone.
	Output string `json:"output,omitempty"`
}
