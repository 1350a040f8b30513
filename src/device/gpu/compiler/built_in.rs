//! Machine code that was compiled when the library was built, from the file that `BEQUEST_KERNELS` then named.
//!
//! That file is a list of records, each a [`Head`] and then the code.

use super::unit::Unit;
use crate::device::gpu::target::Release;
use bytemuck::{Pod, Zeroable};

static RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels"));

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    /// Of the unit, so that code for another card, precision or source is never used.
    fingerprint: [u32; 2],
    /// The compiler's major release. An older driver cannot load its output.
    major: u32,
    len: u32,
}

fn fingerprint(unit: &Unit) -> [u32; 2] {
    [&unit.text, &unit.recipe()].map(|text| crc32fast::hash(text.as_bytes()))
}

pub fn record(unit: &Unit, compiler: Release, code: &[u8]) -> Vec<u8> {
    let head = Head { fingerprint: fingerprint(unit), major: compiler.major, len: code.len() as u32 };
    [bytemuck::bytes_of(&head), code].concat()
}

pub fn machine_code(unit: &Unit, driver: Release) -> Option<&'static [u8]> {
    let (wanted, mut rest) = (fingerprint(unit), RECORDS);
    loop {
        let (head, after) = rest.split_at_checked(size_of::<Head>())?;
        let head: Head = bytemuck::pod_read_unaligned(head);
        let (code, after) = after.split_at_checked(head.len as usize)?;
        if head.fingerprint == wanted && head.major <= driver.major {
            return Some(code);
        }
        rest = after;
    }
}
