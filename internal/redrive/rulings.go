package redrive

import "github.com/streamserde/streamserde/pipeline"

const blockSize = 256

// rulings hold the fates that a letter alone does not show, in about a byte for each.
// They go by where a letter stands in its dead-letter topic.
type rulings struct {
	blocks map[pipeline.Origin]*[blockSize]fate
	// withheld has, in order, which outputs are superseded of a letter that has others too.
	withheld map[pipeline.Origin][]int
	denial   string // why letters are forbidden
}

func newRulings() *rulings {
	return &rulings{blocks: map[pipeline.Origin]*[blockSize]fate{}, withheld: map[pipeline.Origin][]int{}}
}

func blockOf(at pipeline.Origin) pipeline.Origin {
	at.Offset /= blockSize
	return at
}

func (r *rulings) set(at pipeline.Origin, f fate) {
	if r.blocks[blockOf(at)] == nil {
		r.blocks[blockOf(at)] = new([blockSize]fate)
	}
	r.blocks[blockOf(at)][at.Offset%blockSize] = f
}

// fateOf returns zero for a letter that has no ruling.
func (r *rulings) fateOf(at pipeline.Origin) fate {
	if block := r.blocks[blockOf(at)]; block != nil {
		return block[at.Offset%blockSize]
	}
	return 0
}
