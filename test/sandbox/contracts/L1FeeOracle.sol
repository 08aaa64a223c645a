// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

/// A stand-in for the OP stack's GasPriceOracle, at a fixed price for each byte.
contract L1FeeOracle {
    uint256 public constant WEI_PER_BYTE = 1 gwei;

    function getL1FeeUpperBound(uint256 unsignedSize) external pure returns (uint256) {
        return (unsignedSize + 68) * WEI_PER_BYTE;
    }
}
