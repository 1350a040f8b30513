//! Learning from `amplitudes.h` how the program reaches the amplitudes.

use crate::sim::fusion::Access;
use std::ffi::{c_int, c_void};

/// Returns whether a field was named.
pub fn note(number: u32) -> bool {
    let known = [Access::NamesCpuAmps, Access::NamesGpuAmps, Access::Watched, Access::Plain];
    known.get(number as usize).inspect(|access| access.note()).is_some() && number <= Access::NamesGpuAmps as u32
}

/// A program that opens the library with `dlopen` could call nothing before `main`, so it left ELF notes.
pub fn read_notes() {
    unsafe extern "C" fn read_object(object: *mut libc::dl_phdr_info, _size: usize, _data: *mut c_void) -> c_int {
        let name: [u32; 2] = bytemuck::cast(*b"bequest\0");
        let segments = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
        for segment in segments.iter().filter(|segment| segment.p_type == libc::PT_NOTE && segment.p_align >= 4) {
            let first = (*object).dlpi_addr.wrapping_add(segment.p_vaddr) as *const u32;
            let words = std::slice::from_raw_parts(first, segment.p_memsz as usize / size_of::<u32>());
            // Ours are five words: the sizes of the name and of the contents, the type, and the name.
            words
                .windows(5)
                .filter(|found| found[..2] == [8, 0] && found[3..] == name)
                .for_each(|found| _ = note(found[2]));
        }
        0
    }
    // SAFETY: the loader keeps each object mapped while it is visited.
    unsafe { libc::dl_iterate_phdr(Some(read_object), std::ptr::null_mut()) };
}
