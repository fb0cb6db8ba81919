package npy

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func file(version byte, header, data string) []byte {
	length := string([]byte{byte(len(header)), 0, 0, 0})
	if version == 1 {
		length = length[:2]
	}
	return []byte(magic + string([]byte{version, 0}) + length + header + data)
}

func header(descr, fortran, shape string) string {
	return fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape)
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{file(1, header("'<i2'", "False", "(2,)"), "abcd"), "i16 [2] abcd"},
		{file(2, header("'>f2'", "False", "(1, 2)"), "abcd"), "f16 [1 2] badc"},
		{file(3, header("'>u4'", "False", "()"), "abcd"), "u32 [] dcba"},
		{file(1, header("'|b1'", "True", "(4L, 1L)"), "abcd"), "u8 [4 1] abcd"},
		{file(1, header("'<f8'", "False", "(0, 5)"), ""), "f64 [0 5] "},
		{file(1, `{"shape":(4,),"fortran_order":False,"descr":"i1"}`, "abcd"), "i8 [4] abcd"},
		{file(1, header("'|u1'", "True", "(2, 2)"), "abcd"), "Fortran order"},
		{file(1, header("'<c8'", "False", "(1,)"), "abcdefgh"), `element type "<c8"`},
		{file(1, header("[('a', '<i4')]", "False", "(1,)"), "abcd"), "structured"},
		{file(1, header("'<i4'", "False", "(2,)"), "abcd"), "takes 8 bytes, and the file has 4"},
		{file(1, header("'<i4'", "False", "(4611686018427387904, 4)"), ""), "impossible shape"},
		{file(1, "{}", ""), "damaged"},
		{file(1, header("'<i4'", "False", "()"), "")[:20], "ends within"},
		{file(4, "", ""), "version 4"},
		{[]byte("PK\x03\x04"), ".npz"},
		{[]byte("1,2,3\n4,5,6\n"), "not a .npy"},
	} {
		a, err := Decode(c.file)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%v %v %s", a.Number, a.Shape, a.Data)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestEncodeAsNumPyDoes(t *testing.T) {
	want := file(1, fmt.Sprintf("%-117s\n", strings.TrimSpace(header("'<i2'", "False", "(2,)"))), "abcd")
	a, err := Decode(bytes.Clone(want))
	if err != nil {
		t.Fatal(err)
	}
	var got bytes.Buffer
	if err := a.Encode(&got); err != nil || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %q, %v; want %q", &got, err, want)
	}
}
