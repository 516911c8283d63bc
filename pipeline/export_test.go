package pipeline

import "slices"

const PieceBytes = pieceBytes

// AddStep puts a step before the conversion's others.
func (c *Conversion) AddStep(step Step) {
	c.steps = slices.Insert(c.steps, 0, func() Step { return step })
}
