/** NVIDIA GPUs, through JCuda's driver API, and FFM where that lacks a call or is too slow. */
@NullMarked
package dev.ranksum.device.cuda;

import org.jspecify.annotations.NullMarked;
