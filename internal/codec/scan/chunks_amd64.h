// COPYREST copies the CX bytes at SI to DI in whole chunks, but for the first chunk.
// CX must be more than one chunk. It changes AX and Y0, and defines the label chunk.
#define COPYREST \
	MOVL    $const_Chunk, AX \
chunk:                           \
	VMOVDQU (SI)(AX*1), Y0   \
	VMOVDQU Y0, (DI)(AX*1)   \
	ADDQ    $const_Chunk, AX \
	CMPQ    AX, CX           \
	JB      chunk
