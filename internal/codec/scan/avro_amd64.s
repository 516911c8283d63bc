//go:build !purego

#include "textflag.h"
#include "go_asm.h"
#include "chunks_amd64.h"

#define SIXTEEN(name, low, high) \
	DATA  name<>+0(SB)/8, $low  \
	DATA  name<>+8(SB)/8, $high \
	GLOBL name<>(SB), RODATA|NOPTR, $16

SIXTEEN(zeros, 0x3030303030303030, 0x3030303030303030)
SIXTEEN(nines, 0x3939393939393939, 0x3939393939393939)
SIXTEEN(points, 0x2e2e2e2e2e2e2e2e, 0x2e2e2e2e2e2e2e2e)
SIXTEEN(tens, 0x010a010a010a010a, 0x010a010a010a010a)
SIXTEEN(hundreds, 0x0001006400010064, 0x0001006400010064)
SIXTEEN(myriads, 0x0001271000012710, 0x0001271000012710)

// These take "2006-01-02 15:04" to four numbers: the year, the month, the day, and the seconds to the minute.
SIXTEEN(clockOrder, 0x8080060503020100, 0x0f0e0c0b80800908)
SIXTEEN(clockWeights, 0x0000000100010064, 0x003c0e1000000001)

// SUM sets AX to the number whose 16 digits are the bytes of X0.
#define SUM \
	VPMADDUBSW X12, X0, X0        \
	VPMADDWD   X11, X0, X0        \
	VPACKUSDW  X0, X0, X0         \
	VPMADDWD   X10, X0, X0        \
	VMOVQ      X0, DX             \
	MOVL       DX, AX             \
	SHRQ       $32, DX            \
	IMUL3Q     $100000000, AX, AX \
	ADDQ       DX, AX

// DIGITS sets AX to the digits of the text in X0, whose length is CX. A place before the
// text's start is negative, and so gives a zero, as a sign does.
#define DIGITS(order) \
	VMOVD        CX, X1         \
	VPBROADCASTB X1, X1         \
	VPADDB       order, X1, X1  \
	VPSUBUSB     X13, X0, X0    \
	VPSHUFB      X1, X0, X0     \
	SUM

// MINUS sets DX to all ones if the text has a sign, and else to zero.
#define MINUS \
	CMPB (SI), $'0' \
	SBBQ DX, DX

// func writeAvro(room []byte, first *AvroWriteOp, cells []Cell) (written, count, next int)
//
//	DI   where to write                    R8   the op               SI   the cell's text
//	BX   the room's end, less avroRoom     R9   the open items       CX   its length
//	R12  the cell                          R10  the cells' end       R14  the op's kind
//	R13, R15  R12 and DI at the member's start
//
// For each open array or map, the frame holds where its cells end and where its count stands.
TEXT ·writeAvro(SB), NOSPLIT, $144-80
	MOVQ room_base+0(FP), DI
	MOVQ room_len+8(FP), BX
	LEAQ -const_avroRoom(DI)(BX*1), BX
	MOVQ first+24(FP), R8
	MOVQ cells_base+32(FP), R12
	MOVQ cells_len+40(FP), R10
	SHLQ $5, R10 // the size of a cell
	ADDQ R12, R10
	MOVQ R12, R13
	MOVQ DI, R15
	MOVQ SP, R9
	CMPB ·hasAVX2(SB), $0
	JEQ  done
	VMOVDQU zeros<>(SB), X13
	VMOVDQU tens<>(SB), X12
	VMOVDQU hundreds<>(SB), X11
	VMOVDQU myriads<>(SB), X10
	JMP  cell

signed:
	LEAQ (AX)(AX*1), DX
	SARQ $63, AX
	XORQ DX, AX
	MOVQ AX, DX
	SHRQ $56, DX
	JNE  done

varint: // of at most 56 bits
	MOVQ  $0x7f7f7f7f7f7f7f7f, DX
	PDEPQ DX, AX, AX
	NOTQ  DX
	MOVQ  AX, CX
	ORQ   $1, CX
	BSRQ  CX, CX
	BZHIQ CX, DX, DX
	ORQ   DX, AX
	MOVQ  AX, (DI)
	SHRL  $3, CX
	LEAQ  1(DI)(CX*1), DI

taken:
	ADDQ $Cell__size, R12

next:
	ADDQ $AvroWriteOp__size, R8

cell:
	CMPB    AvroWriteOp_beginsMember(R8), $0
	CMOVQNE R12, R13
	CMOVQNE DI, R15
	MOVBLZX AvroWriteOp_kind(R8), R14
	CMPL    R14, $const_avroTail
	JEQ     tail

item:
	CMPQ    R12, R10
	JAE     done
	MOVQ    (Cell_text+8)(R12), CX
	LEAQ    (DI)(CX*1), AX
	CMPQ    AX, BX
	JA      done
	CMPB    (Cell_cellInfo+cellInfo_form)(R12), $const_FormText
	JNE     notText
	LEAQ    const_Slack(CX), AX
	CMPQ    AX, (Cell_text+16)(R12)
	JA      done
	MOVBLZX (AvroWriteOp_Branches+Branches_branch)(R8), AX
	MOVB    AX, (DI)
	MOVBLZX (AvroWriteOp_Branches+Branches_branchLength)(R8), AX
	ADDQ    AX, DI
	MOVQ    Cell_text(R12), SI
	VMOVDQU (SI), Y0
	CMPL    R14, $const_avroText
	JNE     notString

	LEAL    (CX)(CX*1), AX
	CMPQ    CX, $const_Chunk
	JA      long
	MOVB    AX, (DI)
	VMOVDQU Y0, 1(DI)
	LEAQ    1(DI)(CX*1), DI
	JMP     taken

long: // with a length of one byte or two
	CMPQ    CX, $(1<<13)
	JAE     done
	MOVL    AX, DX
	ANDL    $-128, DX
	LEAL    128(AX)(DX*1), DX
	CMPL    AX, $128
	CMOVLCC DX, AX
	MOVW    AX, (DI)
	SBBQ    $-2, DI
	VMOVDQU Y0, (DI)
	COPYREST
	ADDQ    CX, DI
	JMP     taken

notString:
	JB   done
	CMPL R14, $const_avroDouble
	JA   notNumber
	CMPQ CX, $const_maxNumber
	JA   done
	CMPL R14, $const_avroDouble
	JEQ  double
	DIGITS(AvroWriteOp_order(R8))
	MINUS
	CMPL R14, $const_avroDecimal
	JEQ  decimal
	LEAQ (DX)(AX*2), AX
	JMP  varint

decimal: // in the fewest bytes of two's complement
	LEAQ   (AX)(DX*1), AX
	LEAQ   1(AX)(AX*1), CX
	XORQ   DX, AX
	BSRQ   CX, CX
	ANDL   $-8, CX
	MOVL   $56, DX
	SUBL   CX, DX
	SHLXQ  DX, AX, AX
	BSWAPQ AX
	MOVQ   AX, 1(DI)
	SHRL   $3, CX
	LEAL   2(CX)(CX*1), AX
	MOVB   AX, (DI)
	LEAQ   2(DI)(CX*1), DI
	JMP    taken

double: // the digits and the power of ten are exact, so one division rounds rightly
	VPCMPGTB  nines<>(SB), X0, X1
	VPMOVMSKB X1, AX
	BZHIL     CX, AX, AX
	JNE       done // an exponent, or no number
	VPCMPEQB  points<>(SB), X0, X1
	VPMOVMSKB X1, AX
	TZCNTL    AX, AX
	LEAL      -1(CX), R11
	XORL      DX, DX
	SUBL      AX, R11
	CMOVLLT   DX, R11
	ADDL      R11, R11
	LEAQ      ·digitOrders(SB), R14
	DIGITS((R14)(R11*8))
	VCVTSI2SDQ AX, X13, X0
	LEAQ      ·powersOfTen(SB), R14
	VDIVSD    (R14)(R11*4), X0, X0
	VMOVQ     X0, AX
	MINUS
	SHLQ      $63, DX
	ORQ       DX, AX
	MOVQ      AX, (DI)
	ADDQ      $8, DI
	JMP       taken

notNumber:
	CMPL  R14, $const_avroBoolean
	JB    date
	JA    done
	CMPB  (SI), $'t'
	SETEQ (DI)
	INCQ  DI
	JMP   taken

date:
	CMPB       (SI), $'0'
	JB         done // a year with a sign
	VPSUBUSB   X13, X0, X0
	VPSHUFB    clockOrder<>(SB), X0, X0
	VPMADDUBSW X12, X0, X0
	VPMADDWD   clockWeights<>(SB), X0, X2
	VMOVQ      X2, DX
	MOVL       DX, AX
	SHRQ       $32, DX
	ANDL       $15, DX
	CMPL       DX, $3
	SBBL       $-400, AX // the year that began in March, kept above zero
	LEAQ       ·daysFromMarch(SB), R11
	MOVWLZX    (R11)(DX*2), R11
	IMUL3L     $5243, AX, DX
	SHRL       $19, DX // its century
	IMUL3L     $1461, AX, AX
	SHRL       $2, AX
	SUBL       DX, AX
	SHRL       $2, DX
	ADDL       DX, AX
	VPEXTRD    $2, X2, DX
	ADDL       DX, R11
	LEAQ       -865566(AX)(R11*1), AX // the days to 1970
	CMPL       R14, $const_avroDate
	JEQ        signed

	CMPB         CX, AvroWriteOp_longest(R8)
	JA           done
	IMUL3Q       $86400, AX, R11
	VPEXTRD      $3, X2, DX
	ADDQ         DX, R11
	MOVL         AvroWriteOp_unit(R8), DX
	IMULQ        DX, R11
	SUBL         $17, CX
	VMOVD        CX, X1
	VPBROADCASTB X1, X1
	VMOVDQU      17(SI), X0
	VPSUBUSB     X13, X0, X0
	VPSHUFB      AvroWriteOp_order(R8), X0, X0
	VPCMPGTB     AvroWriteOp_order(R8), X1, X1 // the digits that the text has
	VPAND        X1, X0, X0
	SUM
	ADDQ         R11, AX
	JMP          signed

notText:
	JA      head
	CMPB    (AvroWriteOp_Branches+Branches_takesNull)(R8), $0
	JEQ     done
	MOVBLZX (AvroWriteOp_Branches+Branches_null)(R8), AX

lastByte:
	MOVB AX, (DI)
	INCQ DI
	MOVL AvroWriteOp_skip(R8), AX
	ADDQ AX, R8
	JMP  taken

head:
	MOVBLZX (AvroWriteOp_Branches+Branches_branch)(R8), AX
	MOVB    AX, (DI)
	MOVBLZX (AvroWriteOp_Branches+Branches_branchLength)(R8), AX
	ADDQ    AX, DI
	CMPL    R14, $const_avroStruct
	JEQ     taken
	JB      done
	MOVL    (Cell_cellInfo+cellInfo_extent)(R12), AX
	SHLQ    $5, AX
	JEQ     lastByte // a zero, for no items
	ADDQ    $16, R9
	LEAQ    Cell__size(R12)(AX*1), AX
	MOVQ    AX, (R9)
	MOVQ    DI, 8(R9)
	MOVB    $0, (DI)
	INCQ    DI
	JMP     taken

tail:
	MOVQ    8(R9), AX
	ADDB    $2, (AX)
	JMI     done // the count needs a second byte
	CMPQ    R12, (R9)
	JAE     closed
	MOVL    AvroWriteOp_loop(R8), AX
	SUBQ    AX, R8
	MOVBLZX AvroWriteOp_kind(R8), R14
	JMP     item

closed:
	SUBQ $16, R9
	MOVB $0, (DI)
	INCQ DI
	JMP  next

done:
	SUBQ room_base+0(FP), R15
	MOVQ R15, written+56(FP)
	SUBQ cells_base+32(FP), R13
	SHRQ $5, R13
	MOVQ R13, count+64(FP)
	MOVL AvroWriteOp_member(R8), AX
	MOVQ AX, next+72(FP)
	CMPB ·hasAVX2(SB), $0
	JEQ  return
	VZEROUPPER

return:
	RET
