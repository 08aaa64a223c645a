// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

import {SignatureChecker} from "@openzeppelin/contracts/utils/cryptography/SignatureChecker.sol";
import {AuthorizedToken} from "./AuthorizedToken.sol";

/// A stand-in for USDC. Like Circle's, it asks an account with code to check its own signatures
/// (ERC-1271), and its blacklist stops senders and recipients. Anyone may mint and blacklist.
contract CircleToken is AuthorizedToken {
    mapping(address => bool) public isBlacklisted;

    constructor(string memory name_) AuthorizedToken(name_, "USDC", "2") {}

    function blacklist(address account) external {
        isBlacklisted[account] = true;
    }

    function unBlacklist(address account) external {
        isBlacklisted[account] = false;
    }

    function _isSignedBy(address from, bytes32 digest, bytes memory signature) internal view override returns (bool) {
        return SignatureChecker.isValidSignatureNow(from, digest, signature);
    }

    function _update(address from, address to, uint256 value) internal override {
        require(!isBlacklisted[from] && !isBlacklisted[to], "Blacklistable: account is blacklisted");
        super._update(from, to, value);
    }
}
