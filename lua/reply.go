package lua

import (
	"encoding/json"

	"github.com/camel-coord/camel-coord/policy"
)

// Reply answers a [Call]. Its lists match the call's, item for item.
type Reply struct {
	Now int64 `json:"now"`
	// Born is when the store's data began. If it is not Call.Born, Emptied is set
	// and nothing in the call was carried out.
	Born    int64 `json:"born"`
	Emptied bool  `json:"emptied"`

	Commits  []Committed `json:"commits"`
	Outcomes []Observed  `json:"outcomes"`
	Answers  []Answer    `json:"answers"`
	// Wakes are for the caller's lines that were not in this call.
	Wakes  []Wake          `json:"wakes"`
	Limits *Declared       `json:"limits"`
	Zones  map[string]bool `json:"zones"`
}

// Answer says how many of an ask's requests may go, and what holds the next one.
type Answer struct {
	Granted int `json:"granted"`
	// Receipt finds the batch again, and Slots are the concurrency meters it is in.
	Receipt json.RawMessage `json:"receipt"`
	Slots   []string        `json:"slots"`
	// Reserved says that MaxTokens was charged too.
	Reserved bool `json:"reserved"`

	// Reason is empty when nothing is left waiting.
	Reason string `json:"reason"`
	// InMs is when to ask again; a line that does not loses its place. ReadyMs is
	// when the request is expected to go. If Firm, only a dropped margin is likely
	// to make that sooner.
	InMs    int64  `json:"inMs"`
	ReadyMs int64  `json:"readyMs"`
	Firm    bool   `json:"firm"`
	Ahead   int    `json:"ahead"`
	Limit   *Usage `json:"limit"`
	// GateMs says that only the gate, at this spacing, is left to pass.
	GateMs int64 `json:"gateMs"`

	Snapshot      *Snapshot `json:"snapshot"`
	TooManyRoutes bool      `json:"tooManyRoutes"`
}

// Usage is a limit and its use.
type Usage struct {
	Source      string       `json:"source"`
	Unit        policy.Unit  `json:"unit"`
	Limit       int64        `json:"limit"`
	Used        int64        `json:"used"`
	WindowMs    int64        `json:"windowMs"`
	ResetsDaily string       `json:"resetsDaily"`
	ResetsAt    int64        `json:"resetsAt"`
	Scope       policy.Scope `json:"scope"`
	Pool        string       `json:"pool"`
	Unenforced  bool         `json:"unenforced"`
}

// Snapshot is what a process needs to pace a route alone, and to restore it.
type Snapshot struct {
	// Peers are the other clients that are active in the scope Home.
	Home  string           `json:"home"`
	Peers []string         `json:"peers"`
	Used  map[string]int64 `json:"used"`
	Documents
}

// Documents are copies of a route's stored JSON.
type Documents struct {
	State         string            `json:"state,omitempty"`
	ProviderState string            `json:"providerState,omitempty"`
	Days          map[string]string `json:"days,omitempty"`
}

// Versioned is a learning rule's stored state. Both fields are zero if it has none.
type Versioned struct {
	Version int64  `json:"version"`
	State   string `json:"state"`
}

// Committed answers a [Commit] with the state that now stands.
type Committed struct {
	Versioned
	Stored bool `json:"stored"`
}

// Observed answers an [Outcome].
type Observed struct {
	// News are the indexes of the stated limits that the store did not have.
	News []int `json:"news"`
	Versioned
	InWindow int  `json:"inWindow"`
	Admitted int  `json:"admitted"`
	Known    int  `json:"known"`
	Waiting  bool `json:"waiting"`
}

// Declared is the stored document of the declared limits, and its version.
type Declared struct {
	At       int64  `json:"at"`
	Document string `json:"document"`
}
