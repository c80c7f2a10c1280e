/** Back ends in C, C++ or CUDA, written against include/ranksum_adapter.h. */
@NullMarked
package dev.ranksum.collective.adapter;

import org.jspecify.annotations.NullMarked;
