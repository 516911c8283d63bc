package redrive

import "github.com/streamserde/streamserde/pipeline"

const blockSize = 256

// decisions hold the fates that a letter alone does not show, in about a byte for each.
// They go by where a letter stands in its dead-letter topic.
type decisions struct {
	blocks map[pipeline.Origin]*[blockSize]outcome
	// withheld has, in order, which outputs are superseded of a letter that has others too.
	withheld    map[pipeline.Origin][]int
	sourceError string // why letters are forbidden
}

func newDecisions() *decisions {
	return &decisions{blocks: map[pipeline.Origin]*[blockSize]outcome{}, withheld: map[pipeline.Origin][]int{}}
}

func blockOf(at pipeline.Origin) pipeline.Origin {
	at.Offset /= blockSize
	return at
}

func (r *decisions) set(at pipeline.Origin, f outcome) {
	if r.blocks[blockOf(at)] == nil {
		r.blocks[blockOf(at)] = new([blockSize]outcome)
	}
	r.blocks[blockOf(at)][at.Offset%blockSize] = f
}

// outcomeOf returns zero for a letter that has no ruling.
func (r *decisions) outcomeOf(at pipeline.Origin) outcome {
	if block := r.blocks[blockOf(at)]; block != nil {
		return block[at.Offset%blockSize]
	}
	return 0
}
