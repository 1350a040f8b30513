//! The marker that ties a program to the precision it was compiled for.
//!
//! `quest.h` calls the marker of its own precision, and a library has only one, so a mismatch fails to link and the
//! linker's message explains itself. A program compiled against QuEST's own headers calls neither.

/// cbindgen:ignore
#[cfg_attr(not(feature = "f32"), unsafe(export_name = "_needsLibQuESTBuiltWith_QUEST_FLOAT_PRECISION_2"))]
#[cfg_attr(feature = "f32", unsafe(export_name = "_needsLibQuESTBuiltWith_QUEST_FLOAT_PRECISION_1"))]
extern "C" fn precision_marker() {}
