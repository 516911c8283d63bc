package redrive

import "github.com/streamserde/streamserde/pipeline"

const blockSize = 256

// decisions hold the outcomes that depend on other messages, in about a byte for each
// letter. They are keyed by the letter's offset in its dead-letter topic.
type decisions struct {
	blocks map[pipeline.Origin]*[blockSize]outcome
	// withheld holds the indexes, in order, of the superseded rows of each letter that also has rows to write.
	withheld    map[pipeline.Origin][]int
	sourceError string // the broker's reason for sourceDenied
}

func newDecisions() *decisions {
	return &decisions{blocks: map[pipeline.Origin]*[blockSize]outcome{}, withheld: map[pipeline.Origin][]int{}}
}

func blockOf(at pipeline.Origin) pipeline.Origin {
	at.Offset /= blockSize
	return at
}

func (d *decisions) set(at pipeline.Origin, o outcome) {
	if d.blocks[blockOf(at)] == nil {
		d.blocks[blockOf(at)] = new([blockSize]outcome)
	}
	d.blocks[blockOf(at)][at.Offset%blockSize] = o
}

// outcomeOf returns zero for a letter that has no decision.
func (d *decisions) outcomeOf(at pipeline.Origin) outcome {
	if block := d.blocks[blockOf(at)]; block != nil {
		return block[at.Offset%blockSize]
	}
	return 0
}
