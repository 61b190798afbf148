//! Little-endian aarch64 with NEON.

pub(crate) mod ghash;
pub(crate) mod vector;

use crate::engine::{native::Native, scalar::Scalar, sliced::Sliced};
use crate::neon::{NeonAes, NeonTbl};
use crate::{neon_sm4::NeonSm4, soft::Soft};

pub(crate) use crate::backend::with_baseline_vectors as with_wide_vectors;

pub(crate) const MOST_LANES: usize = 1;

crate::backend::backends! { $
    "neon-sm4" => Native<NeonSm4>, hash_lanes: 1;
    "neon-aes" => Sliced<NeonAes>, hash_lanes: 1;
    "neon-tbl" => Sliced<NeonTbl>, hash_lanes: 1;
    "soft" => Scalar<Soft>, hash_lanes: 1;
}
