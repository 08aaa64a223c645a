// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";
import {AuthorizedToken} from "./AuthorizedToken.sol";

/// A stand-in for Polygon's USDT0, whose EIP-712 domain has the chain's id as its salt.
contract SaltedToken is AuthorizedToken {
    constructor() AuthorizedToken("USDT0", "USDT0", "1") {}

    function DOMAIN_SEPARATOR() public view override returns (bytes32) {
        bytes32 kind = keccak256("EIP712Domain(string name,string version,address verifyingContract,bytes32 salt)");
        return keccak256(abi.encode(kind, keccak256("USDT0"), keccak256("1"), address(this), block.chainid));
    }

    function _hashTypedDataV4(bytes32 structHash) internal view override returns (bytes32) {
        return MessageHashUtils.toTypedDataHash(DOMAIN_SEPARATOR(), structHash);
    }
}
