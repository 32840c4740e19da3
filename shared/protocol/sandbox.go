package protocol

// SandboxLabel is the sandbox in a few words, for a status line. It is empty until that is known.
func (s Status) SandboxLabel() string {
	switch {
	case s.Sandbox == "none":
		return "no sandbox"
	case s.SandboxError != "":
		return s.Sandbox + " cannot start"
	case s.SandboxNetwork == "open":
		return s.Sandbox + " · open network"
	case s.SandboxAsks != "":
		return s.Sandbox + " · asks"
	case s.SandboxNetwork == "filtered":
		return s.Sandbox + " · filtered"
	case s.SandboxNetwork == "none":
		return s.Sandbox + " · offline"
	}
	return s.Sandbox
}

// SandboxWarning says what the person should know that the sandbox does not do, or is "".
func (s Status) SandboxWarning() string {
	switch {
	case s.Sandbox == "none":
		return "Nothing confines commands"
	case s.SandboxError != "":
		return "No command runs: " + s.SandboxError
	case s.SandboxAsks != "":
		return "Commands need approval, because " + s.SandboxAsks
	case s.SandboxNetwork == "open":
		return "Commands reach every host, and every port of this machine"
	}
	return ""
}
